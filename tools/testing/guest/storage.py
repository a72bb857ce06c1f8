# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""NFS, iSCSI and NVMe-oF in a guest, over RDMA or plain TCP, backed by memory.

nfs(), iscsi() and nvme() each set up both ends, yield a path for I/O and undo it all:

    with storage.nvme("10.1.0.1") as disk:
        storage.verify(disk)

One of each kind can exist at a time.
"""

import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from rig import background, sh, wait_for

KIB = 1024
MIB = 1024 * KIB
CAPACITY = 128 * MIB

NFS_RDMA_PORT = 20049
NFS_TCP_PORT = 2049
ISCSI_PORT = 3260
NVME_PORT = 4420

IQN = "iqn.2000-01.invalid.test:disk"
NQN = "nqn.2000-01.invalid.test:disk"

NFS_EXPORT = Path("/run/nfs-export")
# Where each target keeps its data.
BACKING = {"nfs": NFS_EXPORT / "data", "iscsi": Path("/dev/ram0"), "nvme": Path("/dev/ram1")}
CONFIGFS = Path("/sys/kernel/config")
NFSD = Path("/proc/fs/nfsd")

# The odd ones end inside a page, and lie just above what NFS and NVMe send in a Send.
BLOCK_SIZES = (512, 4 * KIB, 4608, 16896, 64 * KIB, 257 * KIB, MIB, 4 * MIB)


def _mount(stack: ExitStack, kind: str, where: Path, ns: str | None = None) -> None:
    where.mkdir(exist_ok=True)
    sh(["mount", "-t", kind, kind, str(where)], ns)
    stack.callback(sh, ["umount", str(where)])


def _start(stack: ExitStack, daemon: str, opens: str, ns: str | None) -> None:
    """Starts a daemon and waits until it has opened the file that shows it to be ready."""
    pid = stack.enter_context(background(daemon.split(), ns)).popen.pid
    wait_for(lambda: opens in sh(["ls", "-l", f"/proc/{pid}/fd"], check=False), what=daemon)


def _make(stack: ExitStack, folder: Path, **attributes: object) -> Path:
    """Makes a configfs item and sets its attributes, in order."""
    folder.mkdir()
    stack.callback(folder.rmdir)
    _set(folder, **attributes)
    return folder


def _set(folder: Path, **attributes: object) -> None:
    for name, value in attributes.items():
        (folder / name).write_text(f"{value}\n")


def _link(stack: ExitStack, name: Path, target: Path) -> None:
    name.symlink_to(target)
    stack.callback(name.unlink)


def _ram_disk(consumer: str) -> str:
    """Returns an empty disk, so that an earlier test's data cannot pass for this one's."""
    disk = str(BACKING[consumer])
    sh(f"modprobe brd rd_nr=2 rd_size={CAPACITY // KIB}; blkdiscard -f {disk}")
    return disk


def _wait_for_disk(pattern: str) -> Path:
    """Returns the node of the disk that turns up at a pattern under /sys/class."""

    def ready() -> Path | None:
        for disk in Path("/sys/class").glob(pattern):
            node = Path("/dev", disk.name)
            if node.exists() and int((disk / "size").read_text()):
                return node
        return None

    return wait_for(ready, what=f"a disk at {pattern}")


def _bracketed(address: str) -> str:
    return f"[{address}]" if ":" in address else address


@contextmanager
def nfs_server(rdma: bool = True, ns: str | None = None) -> Iterator[None]:
    """Exports an empty tmpfs as the NFSv4 root, on every address of a namespace."""
    export, pipes = NFS_EXPORT, Path("/run/rpc_pipefs")
    sh("modprobe -a nfsd rpcrdma")
    with ExitStack() as stack:
        _mount(stack, "tmpfs", export)
        _mount(stack, "nfsd", NFSD, ns)
        _mount(stack, "rpc_pipefs", pipes, ns)
        # With no clients on nfsdcld's record, the server skips its grace period.
        record = stack.enter_context(tempfile.TemporaryDirectory())
        _start(stack, f"nfsdcld -F -p {pipes} -s {record}", "inotify", ns)
        options = "rw,insecure,no_root_squash,no_subtree_check,fsid=0"
        sh(["exportfs", "-i", "-o", options, f"*:{export}"], ns)
        stack.callback(sh, "exportfs -ua; exportfs -f", ns)
        _start(stack, "rpc.mountd -F -N 2 -N 3", "nfsd.fh", ns)
        # The default block shrinks with the server's memory. The grace period applies
        # only if a busy host keeps nfsdcld from answering within a second.
        _set(NFSD, max_block_size=MIB, nfsv4gracetime=10)
        sh("rpc.nfsd -N 3 4", ns)
        stack.callback(sh, "rpc.nfsd 0", ns)
        if rdma:
            sh(f"echo rdma {NFS_RDMA_PORT} >{NFSD}/portlist", ns)
        yield


@contextmanager
def nfs_mount(address: str, rdma: bool = True, ns: str | None = None) -> Iterator[Path]:
    """Mounts a server's root and yields a sparse file there."""
    folder = Path("/run/nfs-mount")
    folder.mkdir(exist_ok=True)
    proto = ("rdma" if rdma else "tcp") + ("6" if ":" in address else "")
    options = f"vers=4.2,proto={proto},port={NFS_RDMA_PORT if rdma else NFS_TCP_PORT}"
    sh("modprobe -a nfsv4 rpcrdma")
    sh(["mount", "-t", "nfs4", "-o", options, f"{_bracketed(address)}:/", str(folder)], ns)
    try:
        with (folder / "data").open("wb") as file:
            file.truncate(CAPACITY)
        yield folder / "data"
    finally:
        sh(["umount", str(folder)])


@contextmanager
def nfs(
    address: str, rdma: bool = True, server_ns: str | None = None, client_ns: str | None = None
) -> Iterator[Path]:
    """Yields a sparse file on NFS. Only NFS can have its ends in other namespaces."""
    with nfs_server(rdma, server_ns), nfs_mount(address, rdma, client_ns) as file:
        yield file


@contextmanager
def iscsi_target(address: str, rdma: bool = True) -> Iterator[None]:
    """Serves one disk to any initiator, over iSER alone or over TCP alone."""
    sh("modprobe -a iscsi_target_mod target_core_iblock ib_isert")
    with ExitStack() as stack:
        adapter = _make(stack, CONFIGFS / "target/core/iblock_0")
        backing = _ram_disk("iscsi")
        disk = _make(stack, adapter / "disk", control=f"udev_path={backing}", enable=1)
        target = _make(stack, _make(stack, CONFIGFS / "target/iscsi") / IQN)
        group = _make(stack, target / "tpgt_1")
        _link(stack, _make(stack, group / "lun/lun_0") / "disk", disk)
        portal = group / f"np/{_bracketed(address)}:{ISCSI_PORT}"
        # Every portal listens on TCP. In an empty namespace it leaves the port to iSER,
        # which then needs no port mapper.
        sh([*(["unshare", "--net"] if rdma else []), "mkdir", str(portal)])
        stack.callback(portal.rmdir)
        if rdma:
            _set(portal, iser=1)
        _set(group / "attrib", authentication=0, demo_mode_write_protect=0, generate_node_acls=1)
        _set(group / "param", DefaultTime2Wait=0)
        _set(group, enable=1)
        stack.callback(_set, group, enable=0)
        yield


@contextmanager
def iscsi_login(address: str, rdma: bool = True) -> Iterator[Path]:
    """Logs in and yields the disk."""
    node = f"iscsiadm -m node -T {IQN} -p {_bracketed(address)}:{ISCSI_PORT},1"
    # iSER's default is 512 KiB per command.
    sh(f"modprobe ib_iser max_sectors={MIB // 512}; modprobe -a iscsi_tcp sd_mod")
    with ExitStack() as stack:
        stack.enter_context(background(["iscsid", "-f"]))
        wait_for(lambda: "ISCSIADM" in Path("/proc/net/unix").read_text(), what="iscsid")
        sh(f"{node} -o new")
        stack.callback(sh, f"{node} -o delete")
        sh(f"{node} -o update -n iface.transport_name -v {'iser' if rdma else 'tcp'}")
        # No pings: a busy host would look like a dead target.
        sh(f"{node} -o update -n 'node.conn[0].timeo.noop_out_interval' -v 0")
        sh(f"{node} -o update -n node.session.iscsi.DefaultTime2Wait -v 0")
        sh(f"{node} --login")
        stack.callback(sh, f"{node} --logout")
        yield _wait_for_disk("iscsi_session/*/device/target*/*/block/*")


@contextmanager
def iscsi(address: str, rdma: bool = True) -> Iterator[Path]:
    """Yields a disk on iSER, or on plain iSCSI."""
    with iscsi_target(address, rdma), iscsi_login(address, rdma) as disk:
        yield disk


@contextmanager
def nvme_target(address: str, rdma: bool = True, srq: bool = False) -> Iterator[None]:
    """Serves one namespace to any host."""
    transport = "rdma" if rdma else "tcp"
    with ExitStack() as stack:
        # use_srq can only be given at load time.
        sh(f"modprobe nvmet-{transport} {'use_srq=1' if srq else ''}")
        stack.callback(sh, f"rmmod nvmet-{transport}")
        subsystem = _make(stack, CONFIGFS / "nvmet/subsystems" / NQN, attr_allow_any_host=1)
        _make(stack, subsystem / "namespaces/1", device_path=_ram_disk("nvme"), enable=1)
        port = _make(
            stack,
            CONFIGFS / "nvmet/ports/1",
            addr_trtype=transport,
            addr_adrfam="ipv6" if ":" in address else "ipv4",
            addr_traddr=address,
            addr_trsvcid=NVME_PORT,
        )
        _link(stack, port / "subsystems" / NQN, subsystem)
        yield


@contextmanager
def nvme_connect(address: str, rdma: bool = True) -> Iterator[Path]:
    """Connects and yields the disk."""
    transport = "rdma" if rdma else "tcp"
    sh(f"modprobe nvme-{transport}")
    # With the default of 5 s, a busy host would look like a dead controller.
    sh(f"nvme connect -t {transport} -a {address} -s {NVME_PORT} -n {NQN} --keep-alive-tmo 600")
    try:
        # With multipath, the disk belongs to the subsystem and not to the controller.
        multipath = Path("/sys/module/nvme_core/parameters/multipath").exists()
        yield _wait_for_disk("nvme-subsystem/*/nvme*n1" if multipath else "nvme/*/nvme*n1")
    finally:
        sh(f"nvme disconnect -n {NQN}")


@contextmanager
def nvme(address: str, rdma: bool = True, srq: bool = False) -> Iterator[Path]:
    """Yields a disk on NVMe over RDMA, or over TCP."""
    with nvme_target(address, rdma, srq), nvme_connect(address, rdma) as disk:
        yield disk


CONSUMERS: dict[str, Callable[..., AbstractContextManager[Path]]] = {
    "nfs": nfs,
    "iscsi": iscsi,
    "nvme": nvme,
}


def fio(path: Path, *options: str) -> list[str]:
    """Returns a command for uncached, checksummed random writes that are then read back."""
    common = "--thread --direct=1 --ioengine=libaio --iodepth=8 --rw=randwrite --randrepeat=0"
    checks = "--verify=crc32c --verify_fatal=1 --verify_state_save=0 --output-format=json"
    return ["fio", f"--filename={path}", *common.split(), *checks.split(), *options]


def verify(path: Path, block_sizes: Sequence[int] = BLOCK_SIZES) -> int:
    """Runs fio's verify with all the sizes at once. Returns the number of bytes checked."""
    jobs, offset = [], 0
    for size in block_sizes:
        length = size * min(max(4 * MIB // size, 2), 64)
        jobs += [f"--name={size}", f"--bs={size}", f"--offset={offset}", f"--size={length}"]
        offset += length
    with tempfile.NamedTemporaryFile("r") as report:
        sh(fio(path, f"--output={report.name}", *jobs), timeout=100)
        results = json.load(report)["jobs"]
    for direction in ("write", "read"):
        moved = sum(job[direction]["io_bytes"] for job in results)
        assert moved == offset, f"fio's {direction} phase moved {moved} bytes of {offset}"
    return offset
