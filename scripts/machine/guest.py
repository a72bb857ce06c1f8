# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""One QEMU guest, and the folder through which the host talks to it.

The host writes `init`, `mounts`, `functions` and `settings` there. The guest appends
to `stdout` and `stderr`, writes `status` when its command ends, and then `leaks`,
`dmesg` and `done`. Two guests keep in step by writing `ready` and `ended` and
waiting for the host's `all-ready` and `all-ended`. For a PCI function, the guest
writes `NAME.kill`, `NAME.stop` or `NAME.continue`, which the host removes when done.
"""

import re
import shlex
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

MACHINE = Path(__file__).resolve().parent
TOP = MACHINE.parent.parent
# Ends a program even if this one is killed outright.
DIES_WITH_US = ["setpriv", "--pdeathsig", "KILL"]

KERNEL_REPORT = re.compile(
    r"\] (WARNING:|BUG:|Oops|UBSAN:|Kernel panic|kernel BUG|general protection fault"
    r"|-+\[ cut here|INFO: (task .* blocked|trying to register)|rcu: INFO:|watchdog: BUG"
    r"|unregister_netdevice: waiting|Out of memory:|.*: page allocation failure)"
)
# Frames that the unwinder only guesses at begin with a question mark.
STACK_FRAME = re.compile(r"\] +(RIP: \w+:)?([\w.]+\+)?0x[\da-f/x]+( \[\w+\])?$")
FRAMES_IN_SHORT = 16
WARNING_BLOCK = re.compile(r"-+\[ cut here.*?end trace", re.DOTALL)
DMA_OVERLAP = re.compile(r"DMA-API: .* overlapping mappings (aren't supported|of cacheline)")
ISERT_SYNC = re.compile(r"\]  __dma_sync_single_for_cpu\S+\n(?:.* \? .*\n)*.*\]  \S+ \[ib_isert\]")
# No driver is ever given a pointer to either of these.
CORE_LEAKS = (
    # iw_cm's copy of a request's private data, if the listener goes before it is handled.
    r" +kmemdup\S+\n +cm_event_handler\S+ \[iw_cm\]\n",
    # The nodes above one that ib_uverbs could not allocate for a device's table of methods.
    r" +radix_tree_insert\S+\n +uapi_\S+ \[ib_uverbs\]\n",
)
CORE_LEAK = re.compile(
    rf"^unreferenced object .*\n(?: .*\n)*?(?:{'|'.join(CORE_LEAKS)})(?: .*\n)*", re.MULTILINE
)


def unless_a_consumers_dma(warning: re.Match[str]) -> str:
    """A process may register a page many times, and nvme-rdma maps parts of one cache line.

    isert syncs a send descriptor before it has mapped it.
    """
    text = warning[0]
    overlap = DMA_OVERLAP.search(text) and "]  weft_pci_map" not in text
    early_sync = "sync DMA memory it has not allocated" in text and ISERT_SYNC.search(text)
    alone = text.count("WARNING:") == 1 and "BUG:" not in text
    return "" if (overlap or early_sync) and alone else text


def in_short(report: list[str]) -> list[str]:
    """What a reader needs first, for when only the end of a long log is seen."""
    frames = [line for line in report if STACK_FRAME.search(line)]
    return ["In short:\n", *report[:3], *frames[:FRAMES_IN_SHORT]]


@dataclass
class Machine:
    """What the guests of one run have in common."""

    kernel: str
    accelerator: str  # kvm, tcg or icount
    memory_mib: int
    root_disk: Path
    shares: list[Path]
    pci: bool
    iommu: bool
    two_guests: bool


def escaped(path: Path) -> str:
    """Returns a path as QEMU's options want it."""
    return str(path).replace(",", ",,")


def host_tsc_khz() -> int:
    """On x86, Linux takes its BogoMIPS from the TSC: two for each MHz."""
    found = re.search(r"bogomips\s*: ([\d.]+)", Path("/proc/cpuinfo").read_text())
    assert found
    return round(float(found[1]) * 500)


class Guest:
    def __init__(self, name: str, machine: Machine, folder: Path) -> None:
        self.name = name
        self.machine = machine
        self.folder = folder
        self.boot = (TOP / "build" / machine.kernel / "boot").resolve()
        self.addresses: list[str] = []  # of eth0
        self.functions: list[str] = []  # each one's name, PCI address and IP addresses
        self.devices: list[str] = []
        self.forwarded = {"stdout": 0, "stderr": 0}
        folder.mkdir()

    def plug(self, backend: str, mac: str, addresses: list[str]) -> None:
        """Gives the guest an eth0, on one of QEMU's network backends."""
        self.addresses = addresses
        self.devices += ["-netdev", f"{backend},id=wire"]
        self.devices += ["-device", f"virtio-net-pci,netdev=wire,romfile=,mac={mac}"]

    def start(self, command: list[str], pass_fds: tuple[int, ...] = ()) -> None:
        self._write_settings(command)
        shutil.copy(MACHINE / "guest-init", self.folder / "init")
        with (self.folder / "console").open("wb") as console:
            self.qemu = subprocess.Popen(
                [*DIES_WITH_US, "qemu-system-x86_64", *self._options()],
                stdin=subprocess.PIPE,
                stdout=console,
                stderr=console,
                pass_fds=pass_fds,
                bufsize=0,
            )

    def _write_settings(self, command: list[str]) -> None:
        variables = {
            "WEFT_TOP": str(TOP),
            "WEFT_KERNEL": self.machine.kernel,
            "WEFT_ACCELERATOR": self.machine.accelerator,
            "WEFT_GUEST": self.name,
            "WEFT_ADDRESS": self.addresses[0].split("/")[0] if self.addresses else "",
        }
        if self.machine.pci:
            variables["WEFT_PCI"] = "1"
        lines = [f"export {name}={shlex.quote(value)}\n" for name, value in variables.items()]
        lines.append(f"command=({shlex.join(command)})\n")
        lines.append(f"addresses=({shlex.join(self.addresses)})\n")
        lines.append(f"two_guests={'yes' if self.machine.two_guests else ''}\n")
        (self.folder / "functions").write_text("".join(f"{line}\n" for line in self.functions))
        (self.folder / "settings").write_text("".join(lines))

    def _options(self) -> list[str]:
        arguments = "console=ttyS0 loglevel=5 log_buf_len=4M printk.devkmsg=on"
        arguments += " panic=-1 oops=panic reboot=t sysrq_always_enabled"
        # A busy host must not look like a broken timer, and self-tests take seconds.
        arguments += " no_timer_check tsc=reliable cryptomgr.notests"
        if self.machine.accelerator == "icount":
            cpu = "-accel tcg -cpu max,-erms,-fsrm,-fsrs -smp 1 -icount shift=0,sleep=off"
            # The clock leaps while the guest waits for the host's files.
            arguments += " nowatchdog sysctl.kernel.hung_task_timeout_secs=0"
            arguments += " rcupdate.rcu_cpu_stall_suppress=1"
        elif self.machine.accelerator == "kvm":
            cpu = "-accel kvm -cpu host -smp 2"
        else:
            # QEMU works out SSE4.2's crc32 bit by bit, far slower than the kernel's tables.
            cpu = "-accel tcg,thread=multi -cpu max,-erms,-fsrm,-fsrs,-la57,-sse4.2 -smp 2"
            # The guest reads the host's TSC, and would time it wrongly if the host is busy.
            arguments += f" tsc_early_khz={host_tsc_khz()}"
        if self.machine.iommu:
            arguments += " intel_iommu=on iommu.strict=1"
        disk = f"file={escaped(self.machine.root_disk)},format=raw,if=virtio,readonly=on"
        return [
            *cpu.split(),
            *("-machine", "q35,sata=off,smbus=off,i8042=off", "-m", str(self.machine.memory_mib)),
            *("-nodefaults", "-no-reboot", "-display", "none", "-serial", "mon:stdio"),
            *("-kernel", str(self.boot / "image"), "-initrd", str(self.boot / "initrd")),
            *("-append", arguments, "-drive", disk),
            *self._host_functions(),
            *self._export_folders(),
            *self.devices,
        ]

    def _host_functions(self) -> list[str]:
        """What a PCI function needs of the machine. An IOMMU must precede other devices."""
        if not self.functions:
            return []
        memory = f"memory-backend-memfd,id=ram,size={self.machine.memory_mib}M,share=on"
        options = ["-object", memory, "-machine", "memory-backend=ram"]
        if self.machine.iommu:
            options += ["-device", "intel-iommu,caching-mode=on,intremap=on"]
        if self.machine.iommu and self.machine.accelerator == "kvm":
            options += ["-machine", "kernel-irqchip=split"]
        return options

    def _export_folders(self) -> list[str]:
        def export(tag: str, path: Path, extra: str = "") -> list[str]:
            source = f"local,path={escaped(path)},mount_tag={tag}"
            return ["-virtfs", f"{source},security_model=none,multidevs=remap{extra}"]

        # Sorted, so that a folder is mounted before those inside it.
        kinds = {TOP: "private", self.boot: "private"}
        kinds |= dict.fromkeys(self.machine.shares, "shared")
        options = export("run", self.folder)
        with (self.folder / "mounts").open("w") as mounts:
            for number, (path, kind) in enumerate(sorted(kinds.items())):
                options += export(f"host{number}", path, "" if kind == "shared" else ",readonly=on")
                print(f"host{number}", kind, path, file=mounts)
        return options

    def has(self, name: str) -> bool:
        return (self.folder / name).exists()

    def read(self, name: str) -> str:
        return (self.folder / name).read_text(errors="replace") if self.has(name) else ""

    def running(self) -> bool:
        return self.qemu.poll() is None

    def status(self) -> int | None:
        """Returns the command's exit status, once there is one."""
        text = self.read("status")
        return int(text) if text.endswith("\n") else None

    def forward(self, name: str, to: BinaryIO, prefix: bytes = b"") -> None:
        """Copies new output. With a prefix, it waits for whole lines."""
        if not self.has(name):
            return
        with (self.folder / name).open("rb") as source:
            source.seek(self.forwarded[name])
            data = source.read()
        if prefix and self.running():
            data = data[: data.rfind(b"\n") + 1]
        self.forwarded[name] += len(data)
        if prefix:
            data = b"".join(prefix + line + b"\n" for line in data.splitlines())
        to.write(data)
        to.flush()

    def show_stuck_tasks(self) -> None:
        """Has the kernel print what is blocked and what each CPU is doing."""
        if self.running() and self.qemu.stdin:
            for key in b"8wl":
                # Ctrl-A b is a serial break, which makes the next key a SysRq.
                self.qemu.stdin.write(b"\x01b" + bytes([key]))
                time.sleep(0.7)

    def stop(self) -> None:
        self.qemu.kill()
        self.qemu.wait()

    def kernel_report(self) -> str:
        """Returns the log from just before its first warning, any leaks, and that warning again."""
        log = self.read("dmesg")
        # The console has only the graver messages, but loses none when the log's ring wraps.
        if "] Linux version " not in log:
            log = self.read("console")
        lines = WARNING_BLOCK.sub(unless_a_consumers_dma, log).splitlines(keepends=True)
        leaks = CORE_LEAK.sub("", self.read("leaks"))
        for number, line in enumerate(lines):
            if KERNEL_REPORT.search(line):
                before, report = lines[max(number - 20, 0) : number], lines[number : number + 400]
                return "".join([*before, *report, leaks, *in_short(report)])
        return leaks
