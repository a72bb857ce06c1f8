# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What tests in a guest share: commands, namespaces, links and the kernel log."""

import json
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

KERNEL = os.environ.get("WEFT_KERNEL", "")
# Time limits are given for a stock kernel; the checkers cost about this much.
SLOWDOWN = 4 if KERNEL == "debug" else 1
# With a PCI function, it stands in for the first weft link of each fixture.
PCI = "WEFT_PCI" in os.environ
PCI_DRIVER = Path("/sys/bus/pci/drivers/weft")
DEVICES = Path("/sys/class/infiniband")

Command = str | Sequence[str]


def scale[T](short: T, long: T) -> T:
    """Chooses a test's size: the first for make test, the second for make soak."""
    return long if os.environ.get("WEFT_SOAK") else short


class CommandError(AssertionError):
    """A command failed or did not end in time."""


@contextmanager
def namespace(ns: str | None) -> Iterator[None]:
    """Moves this thread into a network namespace. Sockets made there stay there."""
    if ns is None:
        yield
        return
    with open("/proc/thread-self/ns/net") as home, open(f"/run/netns/{ns}") as away:
        os.setns(away, os.CLONE_NEWNET)
        try:
            yield
        finally:
            os.setns(home, os.CLONE_NEWNET)


class Process:
    """A command, run by bash if it is a string. Leaving `with` ends it and its children."""

    def __init__(self, cmd: Command, ns: str | None = None) -> None:
        self.cmd = cmd
        # A file, because a daemon would hold a pipe open and a talker would fill it.
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        argv = ["bash", "-e", "-o", "pipefail", "-c", cmd] if isinstance(cmd, str) else cmd
        with namespace(ns):
            self.popen = subprocess.Popen(
                argv, stdin=subprocess.DEVNULL, stdout=self._log, stderr=self._log, process_group=0
            )

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop(signal.SIGKILL)

    @property
    def output(self) -> str:
        """Standard output and error so far."""
        fd = self._log.fileno()
        return os.pread(fd, os.fstat(fd).st_size, 0).decode(errors="replace")

    @property
    def returncode(self) -> int | None:
        return self.popen.poll()

    def wait(self, timeout: float = 60, check: bool = True) -> str:
        """Returns the output once the command has ended."""
        try:
            status = self.popen.wait(timeout * SLOWDOWN)
        except subprocess.TimeoutExpired:
            self.send_signal(signal.SIGKILL)
            raise CommandError(f"{self.cmd} timed out:\n{self.output}") from None
        if check and status:
            raise CommandError(f"{self.cmd} gave status {status}:\n{self.output}")
        return self.output

    def wait_for_output(self, text: str, timeout: float = 30) -> None:
        with suppress(TimeoutError):
            wait_for(lambda: text in self.output or self.returncode is not None, timeout)
        if text not in self.output:
            raise CommandError(f"{self.cmd} did not print {text!r}:\n{self.output}")

    def send_signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, number)

    def stop(self, number: int = signal.SIGTERM) -> str:
        self.send_signal(number)
        return self.wait(check=False)


def background(cmd: Command, ns: str | None = None) -> Process:
    """Starts a command: `with background("rping -s") as server: ...`."""
    return Process(cmd, ns)


def sh(cmd: Command, ns: str | None = None, timeout: float = 60, check: bool = True) -> str:
    """Runs a command and returns its output and errors. A failure raises CommandError."""
    return Process(cmd, ns).wait(timeout, check)


def wait_for[T](predicate: Callable[[], T | None], timeout: float = 30, what: str = "") -> T:
    """Returns the predicate's first true value, or raises TimeoutError."""
    deadline = time.monotonic() + timeout * SLOWDOWN
    while not (value := predicate()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited in vain for {what or predicate}")
        time.sleep(0.05)
    return value


class KernelLog:
    """The kernel's messages since this object was made."""

    def __init__(self) -> None:
        self._fd = os.open("/dev/kmsg", os.O_RDONLY | os.O_NONBLOCK)
        os.lseek(self._fd, 0, os.SEEK_END)
        self._text = ""

    def __del__(self) -> None:
        os.close(self._fd)

    def read(self) -> str:
        with suppress(BlockingIOError):
            while record := os.read(self._fd, 8192).decode(errors="replace"):
                self._text += record.partition(";")[2].partition("\n")[0] + "\n"
        return self._text


def drop_unused_providers() -> None:
    """Loading them would take most of a short program's time."""
    for file in Path("/etc/libibverbs.d").iterdir():
        if file.stem not in ("siw", "weft"):
            file.unlink()


def load_siw(variant: str = "stock") -> None:
    """Loads stock, crc, gso or gso-crc. Replacing another variant removes its links."""
    marker = Path("/run/siw-variant")
    if Path("/sys/module/siw").exists():
        if variant == (marker.read_text() if marker.exists() else "stock"):
            return
        sh("rmmod siw")
    module = f"/opt/peers/siw-{variant}.ko"
    sh(f"modprobe -a $(modinfo -F depends {module} | tr , ' '); insmod {module}")
    marker.write_text(variant)


@dataclass
class Link:
    """An RDMA device on an interface."""

    name: str
    netdev: str
    address: str
    ns: str | None = None
    driver: str = "weft"  # or siw, siw-crc, siw-gso, siw-gso-crc
    transport: str = "tcp"  # that it gets whenever it is added

    def __enter__(self) -> "Link":
        self.add()
        return self

    def __exit__(self, *_: object) -> None:
        if self.path.exists():
            self.delete()

    @property
    def path(self) -> Path:
        return DEVICES / self.name

    def add(self) -> None:
        kind, _, variant = self.driver.partition("-")
        if kind == "siw":
            load_siw(variant or "stock")
        sh(["rdma", "link", "add", self.name, "type", kind, "netdev", self.netdev], self.ns)
        if self.transport != "tcp":
            self.set("transport", self.transport)

    def delete(self) -> None:
        sh(["rdma", "link", "delete", self.name], self.ns)

    def set(self, setting: str, value: object) -> None:
        (self.path / setting).write_text(f"{value}\n")

    def get(self, setting: str) -> str:
        return (self.path / setting).read_text().strip()

    def _counter_files(self) -> Path:
        # Within one tick of its last answer, the core repeats it.
        time.sleep(0.012)
        return self.path / "ports/1/hw_counters"

    def counters(self) -> dict[str, int]:
        files = sorted(file for file in self._counter_files().iterdir() if file.name != "lifespan")
        return {file.name: int(file.read_text()) for file in files}

    def counter(self, name: str) -> int:
        return int((self._counter_files() / name).read_text())

    def queue_pair(self, number: int) -> dict[str, object]:
        """What the driver adds to "rdma resource show qp"."""
        show = f"rdma -j -dd resource show qp link {self.name}/1 lqpn {number}"
        [entry] = json.loads(self.sh(show.split()))
        return {key[4:]: value for key, value in entry.items() if key.startswith("drv_")}

    def sh(self, cmd: Command, timeout: float = 60, check: bool = True) -> str:
        return sh(cmd, self.ns, timeout, check)

    def background(self, cmd: Command) -> Process:
        return background(cmd, self.ns)

    def wait_for_listener(self, port: int) -> None:
        """Waits for the socket behind an RDMA listener."""

        def rows(*tables: str) -> list[list[str]]:
            with namespace(self.ns):
                text = "".join(Path("/proc/thread-self/net", name).read_text() for name in tables)
            return [row.split() for row in text.splitlines()]

        def listening() -> bool:
            if self.driver == "weft" and self.get("transport") == "sctp":
                return any(row[5] == str(port) and row[3] == "10" for row in rows("sctp/eps"))
            return any(row[1].endswith(f":{port:04X}") and row[3] == "0A"
                       for row in rows("tcp", "tcp6"))

        wait_for(listening, what=f"a listener on port {port}")


@dataclass
class Function(Link):
    """The RDMA device of a PCI function. Adding and deleting it are a bind and an unbind."""

    name: str = "weft_pci0"
    netdev: str = "rnic0"
    address: str = "198.51.100.1"
    slot: str = "0000:00:11.0"

    def add(self) -> None:
        if not PCI_DRIVER.exists():
            sh("modprobe weft")
        if not (PCI_DRIVER / self.slot).exists():
            (PCI_DRIVER / "bind").write_text(self.slot)
            sh(["rnic-up"])

    def delete(self) -> None:
        (PCI_DRIVER / "unbind").write_text(self.slot)

    def wait_for_listener(self, port: int) -> None:
        show = ["rdma", "resource", "show", "cm_id", "dev", self.name, "state", "LISTEN"]
        wait_for(lambda: f":{port} " in self.sh(show), what=f"a listener on port {port}")
        # The id shows before its command has run, and this one queues behind that.
        self.counters()


@contextmanager
def function_and_nic(driver: str | None, ipv6: bool = False) -> Iterator[tuple[Link, Link]]:
    """The function, and the NIC on its wire with a link of a driver, or with none."""
    network = "fd00:6::" if ipv6 else "198.51.100."
    nic = Link(_device_name(driver or "", 2), "eth0", f"{network}2", "peer", driver or "")
    with Function(address=f"{network}1") as function, nic if driver else nullcontext():
        yield function, nic


@contextmanager
def new_namespace(ns: str) -> Iterator[str]:
    sh(f"ip netns add {ns}; ip -n {ns} link set lo up")
    try:
        yield ns
    finally:
        sh(f"ip netns delete {ns}")


def _bring_up(link: Link, mtu: int) -> None:
    prefix = "64 nodad" if ":" in link.address else "24"
    link.sh(
        f"ip address add {link.address}/{prefix} dev {link.netdev};"
        f"ip link set {link.netdev} mtu {mtu} up"
    )


def _remove_interface(link: Link) -> None:
    # The test may have deleted it already.
    link.sh(["ip", "link", "delete", link.netdev], check=False)


def _device_name(driver: str, number: int) -> str:
    return f"{driver.partition('-')[0]}{number}"


@contextmanager
def dummy_link(driver: str = "weft", address: str = "10.1.0.1", mtu: int = 1500) -> Iterator[Link]:
    """A link for both ends of a connection, in the initial namespace. Traffic crosses lo."""
    link = Link(_device_name(driver, 0), "local0", address, None, driver)
    with ExitStack() as stack:
        stack.callback(sh, "ip link set lo mtu 65536")
        sh(f"ip link set lo mtu {mtu}; ip link add {link.netdev} type dummy")
        stack.callback(_remove_interface, link)
        _bring_up(link, mtu)
        yield stack.enter_context(link)


def local_link(driver: str = "weft", mtu: int = 1500) -> AbstractContextManager[Link]:
    """That, or the function if the guest has one."""
    return Function() if PCI and driver == "weft" else dummy_link(driver, mtu=mtu)


@contextmanager
def veth_pair(
    left: str | None = "weft",
    right: str | None = "weft",
    mtu: int = 1500,
    ipv6: bool = False,
    namespaces: tuple[str | None, str | None] = ("left", "right"),
) -> Iterator[tuple[Link, Link]]:
    """Two links joined by veth. A driver of None leaves that side a plain interface,
    and a namespace of None is the initial one."""
    if PCI and "weft" in (left, right):
        with function_and_nic(right if left == "weft" else left, ipv6) as (function, nic):
            yield (function, nic) if left == "weft" else (nic, function)
        return
    network = "fd00:2::" if ipv6 else "10.2.0."
    a, b = (
        Link(_device_name(driver or "", n), f"veth{n}", f"{network}{n}", ns, driver or "")
        for n, driver, ns in zip((1, 2), (left, right), namespaces, strict=True)
    )
    with ExitStack() as stack:
        for ns in filter(None, namespaces):
            stack.enter_context(new_namespace(ns))
        # Process 1 stands for the initial namespace.
        sh(f"ip link add veth1 netns {a.ns or 1} type veth peer veth2 netns {b.ns or 1}")
        stack.callback(_remove_interface, a)
        for link in (a, b):
            _bring_up(link, mtu)
        for link in (a, b):
            wait_until_up(link)
            if link.driver:
                stack.enter_context(link)
        if ipv6:
            wait_until_reachable(b, a.address)
        yield a, b


def wait_until_up(link: Link) -> None:
    """Waits for the interface's carrier, which the kernel reports up to a second late."""
    show = ["ip", "link", "show", link.netdev]
    wait_for(lambda: "state UP" in link.sh(show), what=f"a carrier on {link.netdev}")


def wait_until_reachable(link: Link, address: str) -> None:
    """Waits out a new interface's first neighbour discovery, for which rdma_cm has no patience."""
    ping = ["ping", "-c", "1", "-W", "1", address]
    wait_for(lambda: " 1 received" in link.sh(ping, check=False), what=f"{address} to answer")
