# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""A Debian server that boots from its own disk, under systemd.

Compiling would take an emulated guest hours, so `offline` runs such steps in a chroot of
the disk. Scripts run as the user admin, who may use sudo, and in that user's folder weft.
"""

import base64
import shlex
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from guest import DIES_WITH_US, KERNEL_REPORT, MACHINE, TOP, host_tsc_khz

WORK = "home/admin/weft"
STEP_TIMEOUT_S = 900
BOOT_TIMEOUT_S = 400
AS_ADMIN = f"""setpriv --reuid admin --regid admin --init-groups --reset-env \
    env -C /{WORK} LANG=C.UTF-8 bash -e -o pipefail"""

# The chroot has no network, no /sys and no right to load a module. Its uname names the
# server's kernel, as it would after a boot.
ENTER = r"""
    mount -t proc proc proc
    mount -t tmpfs -o mode=755 run run
    mount --rbind /dev dev
    cp usr/bin/uname run/uname
    printf '#!/bin/sh\n/run/uname "$@" | sed s/%s/%s/\n' "$(uname -r)" "$1" >run/renamer
    chmod +x run/renamer
    mount --bind run/renamer usr/bin/uname
    hostname server
    exec setpriv --bounding-set -sys_module chroot . "${@:2}"
"""

FILES = {
    "etc/hostname": "server\n",
    "etc/hosts": "127.0.0.1 localhost server\n",
    "etc/resolv.conf": "",
    "etc/fstab": "/dev/vda / ext4 defaults 0 0\n",
    "etc/sudoers.d/admin": "admin ALL=(ALL) NOPASSWD: ALL\nDefaults !use_pty\n",
    "etc/apt/apt.conf.d/yes": 'APT::Get::Assume-Yes "true";\n',
    "etc/systemd/network/eth0.network": """
        [Match]
        Name=eth0
        [Network]
        Address=192.0.2.1/24
        LinkLocalAddressing=no
    """,
    "etc/systemd/system/control.service": """
        [Unit]
        After=multi-user.target remote-fs.target
        [Service]
        ExecStart=bash /usr/local/control
        [Install]
        WantedBy=multi-user.target
    """,
    # Each line is a script in base64, and so is the output that follows its status.
    "usr/local/control": f"""
        exec 3<>/dev/virtio-ports/control
        echo 0 >&3
        while read -r line <&3; do
            base64 -d <<<"$line" >/run/script
            {AS_ADMIN} /run/script &>/run/output 3<&-
            echo "$? $(base64 -w 0 /run/output)" >&3
        done
    """,
}


def run(*command: str | Path, folder: Path | None = None) -> str:
    done = subprocess.run(
        command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT, text=True, errors="replace", timeout=STEP_TIMEOUT_S,
    )
    assert done.returncode == 0, f"{command[-1]}\nfailed:\n{done.stdout[-8000:]}"
    return done.stdout


class Server:
    control: socket.socket
    replies: BinaryIO

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.disk = folder / "disk"
        self.qemu: subprocess.Popen[bytes] | None = None
        (folder / "root").mkdir(parents=True)
        run("cp", "--sparse=always", TOP / "build/server/disk", self.disk)
        with self.mounted() as root:
            self.release = next((root / "usr/lib/modules").iterdir()).name
            for name, text in FILES.items():
                (root / name).write_text(text)
            for name in ("OVMF_CODE_4M.secboot.fd", "OVMF_VARS_4M.fd"):
                shutil.copy(root / "usr/share/OVMF" / name, folder)
        self._chroot("sh", "-ec", f"""
            useradd --create-home admin
            install -d -o admin -g admin /{WORK}
            systemctl enable control systemd-networkd systemd-networkd-wait-online
            systemctl mask timers.target getty.target
        """)

    @contextmanager
    def mounted(self) -> Iterator[Path]:
        assert not self.qemu, "the guest has the disk"
        run("mount", "-o", "loop", self.disk, self.folder / "root")
        try:
            yield self.folder / "root"
        finally:
            run("umount", self.folder / "root")

    def _chroot(self, *command: str) -> str:
        unshare = ["unshare", "--mount", "--net", "--uts", "--pid", "--fork", "--kill-child"]
        with self.mounted() as root:
            return run(*unshare, "bash", "-ec", ENTER, "-", self.release, *command, folder=root)

    def offline(self, script: str) -> str:
        """Runs a script, which must succeed, while the server is down."""
        return self._chroot(*shlex.split(AS_ADMIN), "-c", script)

    def sh(self, script: str) -> str:
        """Runs a script, which must succeed, on the running server."""
        self.control.sendall(base64.b64encode(script.encode()) + b"\n")
        return self._reply(script)

    def _reply(self, script: str) -> str:
        try:
            status, _, reply = self.replies.readline().strip().partition(b" ")
        except OSError as error:
            raise AssertionError(f"{self.console()[-4000:]}\nno answer to:\n{script}") from error
        output = base64.b64decode(reply).decode(errors="replace")
        assert status == b"0", f"{self.console()[-4000:]}\n{script}\nfailed:\n{output}"
        return output

    def console(self) -> str:
        return (self.folder / "console").read_bytes().decode(errors="replace").replace("\r", "")

    def _options(self, uefi: bool) -> list[str]:
        arguments = "root=/dev/vda console=ttyS0 loglevel=5 panic=-1 oops=panic net.ifnames=0"
        # A busy host must not look like a broken timer, a missing device or a failed start.
        arguments += " no_timer_check tsc=reliable cryptomgr.notests"
        arguments += f" systemd.default_device_timeout_sec={BOOT_TIMEOUT_S}"
        arguments += f" systemd.default_timeout_start_sec={BOOT_TIMEOUT_S}"
        # These take seconds to unpack, and lack what they depend on.
        arguments += " modprobe.blacklist=kvm_amd,kvm_intel,ip_tables"
        arguments += " systemd.show_status=1 systemd.status_unit_format=name systemd.log_color=0"
        accelerator = Path(run(MACHINE / "provide", "accelerator").split("\n")[-2], "name")
        if accelerator.read_text() == "kvm\n":
            options = "-accel kvm -cpu host"
        else:
            options = "-accel tcg,thread=multi -cpu max,-erms,-fsrm,-fsrs,-la57,-sse4.2"
            arguments += f" tsc_early_khz={host_tsc_khz()}"
        options += """
            -smp 2 -m 2048 -machine q35,sata=off,smbus=off,i8042=off
            -nodefaults -no-reboot -display none -serial stdio -kernel vmlinuz -initrd initrd.img
            -drive file=disk,format=raw,if=virtio,cache=unsafe
            -netdev hubport,id=wire,hubid=0 -device virtio-net-pci,netdev=wire,romfile=
            -device virtio-serial-pci -device virtserialport,chardev=control,name=control
        """
        if uefi:
            options += """
                -drive if=pflash,format=raw,file=OVMF_CODE_4M.secboot.fd,readonly=on
                -drive if=pflash,format=raw,file=OVMF_VARS_4M.fd
            """
        return [*options.split(), "-append", arguments]

    def boot(self, uefi: bool = False) -> None:
        """Starts the kernel that `release` names, and returns when the boot has finished."""
        with self.mounted() as root:
            for name in ("vmlinuz", "initrd.img"):
                shutil.copy(root / f"boot/{name}-{self.release}", self.folder / name)
        self.control, far_end = socket.socketpair()
        self.control.settimeout(BOOT_TIMEOUT_S)
        self.replies = self.control.makefile("rb")
        with far_end, (self.folder / "console").open("wb") as console:
            self.qemu = subprocess.Popen(
                [*DIES_WITH_US, "qemu-system-x86_64", *self._options(uefi),
                 "-chardev", f"socket,id=control,fd={far_end.fileno()}"],
                cwd=self.folder, stdin=subprocess.DEVNULL, stdout=console, stderr=console,
                pass_fds=[far_end.fileno()],
            )
        # The guest drops what comes before its greeting.
        self._reply("the boot")
        assert self.sh("uname -r").strip() == self.release
        self.sh("systemctl is-system-running --wait || { systemctl --failed; false; }")

    def shut_down(self) -> str:
        """Has systemd reboot, at which QEMU ends. Returns the console from then on."""
        assert self.qemu
        start = len(self.console())
        self.control.sendall(base64.b64encode(b"sudo systemctl reboot") + b"\n")
        try:
            self.qemu.wait(BOOT_TIMEOUT_S)
        finally:
            self.kill()
            print(self.console())
        assert "reboot: Restarting system" in self.console()
        assert not KERNEL_REPORT.search(self.console())
        return self.console()[start:]

    def kill(self) -> None:
        if self.qemu:
            self.qemu.kill()
            self.qemu.wait()
            self.qemu = None
