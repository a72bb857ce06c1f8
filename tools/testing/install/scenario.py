# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The steps of a server's life that are the same however weft was installed."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import manual
from guest import TOP
from server import Server, run

DEVICE = "/sys/class/infiniband/storage0"
TARGET = "iqn.2025-01.com.example:server"
DISK = f"/dev/disk/by-path/ip-192.0.2.1:3260-iscsi-{TARGET}-lun-0"
MOUNTS = ("/mnt/nfs", "/mnt/iser")
DATA_BYTES = 4 << 20

# The server is its own client, so its initiator must start after its target.
PREPARE_STORAGE = f"""
    sudo mkdir -p /srv/share {" ".join(MOUNTS)} /etc/systemd/system/open-iscsi.service.d
    sudo chown admin /srv/share
    sudo mkfs.ext4 -q -E root_owner=$(id -u):$(id -g) /srv/disk 64M
    echo '/srv/share 192.0.2.1(rw,fsid=0,no_subtree_check)' | sudo tee -a /etc/exports
    printf '[nfsd]\\nrdma=y\\nrdma-port=20049\\ngrace-time=10\\n' |
        sudo tee /etc/nfs.conf.d/rdma.conf
    printf '[Unit]\\nAfter=rtslib-fb-targetctl.service\\n' |
        sudo tee /etc/systemd/system/open-iscsi.service.d/own-target.conf
    head -c {DATA_BYTES} /dev/urandom >~/data
"""
SET_UP_STORAGE = f"""
    sudo targetcli <<END
        /backstores/fileio create disk /srv/disk
        /iscsi create {TARGET}
        /iscsi/{TARGET}/tpg1/luns create /backstores/fileio/disk
        /iscsi/{TARGET}/tpg1 set attribute generate_node_acls=1 demo_mode_write_protect=0
        /iscsi/{TARGET}/tpg1/portals/0.0.0.0:3260 enable_iser true
        exit\nEND
    node="sudo iscsiadm -m node -T {TARGET} -p 192.0.2.1:3260,1"
    $node -o new
    $node -o update -n iface.transport_name -v iser -n node.startup -v automatic
    sudo systemctl enable rtslib-fb-targetctl nfs-server open-iscsi
    echo '192.0.2.1:/ /mnt/nfs nfs4 proto=rdma,port=20049 0 0' | sudo tee -a /etc/fstab
    echo '{DISK} /mnt/iser ext4 _netdev 0 0' | sudo tee -a /etc/fstab
"""


@contextmanager
def new_server() -> Iterator[Server]:
    with tempfile.TemporaryDirectory(dir=TOP / "build") as folder:
        server = Server(Path(folder))
        try:
            yield server
        finally:
            server.kill()


def clone(server: Server) -> None:
    """Clones a repository of the files as they are now, committed or not."""
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", folder=TOP)
    with server.mounted() as root:
        for name in names.split("\0"):
            if (TOP / name).is_file():
                (root / "tmp/origin" / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(TOP / name, root / "tmp/origin" / name)
    server.offline("""
        sudo chown -R admin /tmp/origin
        git -C /tmp/origin init
        git -C /tmp/origin add .
        git -C /tmp/origin -c user.name=test -c user.email=test@weft.invalid commit -m Test
        git clone file:///tmp/origin .
        rm -rf /tmp/origin
    """)


def enrol(server: Server, commands: str) -> str:
    """Types a password at mokutil's two prompts, and returns the keys that await a restart."""
    server.sh(f"printf 'secret\\nsecret\\n' | {{\n{commands}}}")
    return server.sh("sudo mokutil --list-new")


def first_boot(server: Server) -> None:
    server.offline(manual.INSTALL_UTILITIES + manual.INSTALL_MOKUTIL + PREPARE_STORAGE)
    server.boot(uefi=True)
    server.sh(manual.ENABLE)
    assert re.search(r"weft0/1 state ACTIVE .* netdev eth0", server.sh("rdma link show"))
    server.sh(manual.CONFIGURE)
    server.sh(SET_UP_STORAGE)


def check_storage(server: Server) -> None:
    """Each mount's data must make the round trip, and through the link."""
    assert "proto=rdma" in server.sh("findmnt /mnt/nfs")
    assert server.sh("sudo iscsiadm -m session").startswith("iser:")
    for mount in MOUNTS:
        before, after = server.sh(f"""
            findmnt {mount} >/dev/null
            cat {DEVICE}/ports/1/hw_counters/rx_bytes
            dd if=~/data of={mount}/data bs=1M oflag=direct status=none
            dd if={mount}/data bs=1M iflag=direct status=none | cmp - ~/data
            cat {DEVICE}/ports/1/hw_counters/rx_bytes
        """).split()
        assert int(after) - int(before) >= 2 * DATA_BYTES


def check_everything_is_back(server: Server) -> None:
    assert server.sh(f"cat {DEVICE}/port_mapper {DEVICE}/mpa/peer_to_peer").split() == ["1", "0"]
    output = server.sh(manual.CHECK)
    assert "storage0" in output and output.count("ping data") == 3
    check_storage(server)
    assert "ordering cycle" not in server.console()


def check_provider(server: Server, prefix: str) -> None:
    inodes = server.sh(f"""
        test -s {prefix}/include/infiniband/weftdv.h
        test -s {prefix}/share/man/man1/weft-rnic.1*
        test -s {prefix}/share/man/man3/weftdv_set_traffic_class.3*
        weft-rnic --help >/dev/null
        cd /usr/lib/x86_64-linux-gnu
        stat -L -c %i libweft.so libweft.so.1 libibverbs/libweft-rdmav*.so
    """).split()
    assert len(inodes) == 3 and len(set(inodes)) == 1


def shut_down_under_io(server: Server) -> None:
    for mount in MOUNTS:
        server.sh(f"""
            sudo systemd-run --uid admin sh -c \
                'while :; do dd if=/dev/zero of={mount}/load bs=1M count=16 conv=fsync; done'
            until test -s {mount}/load; do sleep 0.2; done
        """)
    console = server.shut_down()
    assert not re.search(r"FAILED|TIME|[Tt]imed out|not responding|I/O error", console)
    earlier = console[: console.index("Stopping weft@eth0.service")]
    for unit in ("nfs-server", "open-iscsi", "rtslib-fb-targetctl"):
        assert f"Stopped {unit}.service" in earlier
    for unit in ("mnt-nfs", "mnt-iser"):
        assert f"Unmounted {unit}.mount" in earlier


def boot_the_other_kernel(server: Server) -> None:
    server.offline("sudo apt-get install '^linux-(image|headers)-7\\..*-amd64$'")
    server.release = server.offline("basename /lib/modules/7.*").strip()
    server.boot()
    assert "/updates/dkms/" in server.sh("/sbin/modinfo -n weft")


def disable(server: Server) -> None:
    """Also leaves an instance enabled, for the removal to find."""
    server.sh(f"sudo umount {' '.join(MOUNTS)}; sudo systemctl stop open-iscsi")
    server.sh(manual.DISABLE)
    assert server.sh("rdma link show; test ! -e /sys/module/weft") == ""
    server.sh("sudo systemctl enable weft@eth1")


def leftovers(server: Server) -> list[str]:
    return server.offline("""
        sudo find / -xdev -path /home -prune -o -iname '*weft*' -print
        grep -l weft /lib/modules/*/modules.* /etc/ld.so.cache /var/lib/dpkg/status || true
    """).split()
