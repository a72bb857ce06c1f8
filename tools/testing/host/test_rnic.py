# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""weft-rnic without a guest: its command line, and what it keeps a guest from doing."""

import errno
import os
import re
import signal
import socket
import struct
import subprocess
import time
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from rnic_client import (
    FREE,
    HEADER_SIZE,
    MEMORY_SIZE,
    PAGE,
    PATIENCE_S,
    Client,
    Message,
    Opcode,
    Region,
    State,
    Status,
    pack_ring,
    unpack_ip,
)

TOP = Path(__file__).resolve().parents[3]
RNIC = TOP / "build/tools/weft-rnic"
OWN, SECOND, OWN6 = "198.51.100.1", "192.0.2.1", "fd00:6::1"
PEER, PEER6, STRANGER = "198.51.100.2", "fd00:6::2", "198.51.100.130"
GIVEN = [f"--address={SECOND}/24", f"--address={OWN}/25", f"--address={OWN6}/64"]
PORT = 7174
SENDS, RECEIVES, COMPLETIONS, DATA = (FREE + page * PAGE for page in range(4))
ELSEWHERE = 1 << 40
APERTURE = 1 << 63 | 1 << 32
BOUND = [SECOND, OWN, OWN6, PEER, PEER6, STRANGER, "127.0.0.1", "::1"]


@pytest.fixture(autouse=True)
def private_network(tmp_path, monkeypatch):
    """Moves this process to a new namespace, in which every address is the test's own."""
    os.unshare(os.CLONE_NEWNET)
    script = "link set lo up\n"
    for ip in BOUND[:-2]:
        script += f"address add {ip} dev lo {'nodad' * (':' in ip)}\n"
    subprocess.run(["ip", "-batch", "-"], input=script, text=True, check=True)
    # The kernel routes a new IPv6 address a moment later.
    routes = ["ip", "-6", "route", "show", "table", "local"]
    while not {OWN6, PEER6} <= set(subprocess.check_output(routes, text=True).split()):
        time.sleep(0.01)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def serve(cleanup):
    """Starts a weft-rnic, which has to last and then end cleanly, and a client for it."""

    def finish(process):
        process.terminate()
        assert process.wait() == 0
        assert not Path("socket").exists()

    def start(*options):
        process = subprocess.Popen([RNIC, "--socket=socket", *options], stdout=subprocess.PIPE)
        cleanup.enter_context(process)
        cleanup.callback(finish, process)
        assert process.stdout.readline() == b"listening on socket\n"
        client = cleanup.enter_context(closing(Client(Path("socket"))))
        client.start()
        return client

    return start


@pytest.fixture
def client(serve):
    return serve(*GIVEN)


@pytest.fixture
def service():
    """Listens on every address, so that a connection that slipped through would succeed."""
    with socket.create_server(("::", PORT), family=socket.AF_INET6, dualstack_ipv6=True) as server:
        server.settimeout(PATIENCE_S)
        yield server


def run(*options):
    return subprocess.run([RNIC, *options], capture_output=True, text=True, timeout=PATIENCE_S)


def answers(ip):
    try:
        socket.create_connection((ip, PORT), PATIENCE_S).close()
    except ConnectionRefusedError:
        return False
    return True


def create_cq(client, number=1, address=COMPLETIONS):
    return client.run(Opcode.CREATE_CQ, number, pack_ring(address, 32))


def create_qp(client, number=1, sends=SENDS, page=5):
    rings = pack_ring(sends, 64) + pack_ring(RECEIVES, 32)
    return client.run(Opcode.CREATE_QP, number, rings + struct.pack("<8xIIIBxH", 1, 1, 0, 1, page))


def attach(client, service, cleanup):
    """Puts queue pair 1 on a connection without CRC, and returns the peer's end."""
    assert client.connect(OWN, PEER, PORT) == Status.OK
    assert client.run(Opcode.ATTACH, 1, struct.pack("<4xI", 1)) == Status.OK
    peer = cleanup.enter_context(service.accept()[0])
    peer.settimeout(PATIENCE_S)
    return peer


def post_receive(client, length):
    client.store(RECEIVES + HEADER_SIZE, struct.pack("<II8xQII", 77, 1, DATA, length, 0))
    client.store(RECEIVES, struct.pack("<I", 1))


def fill_aperture(client, *pages):
    assert client.run(Opcode.CREATE_APERTURE, 1, struct.pack("<I", len(pages) * PAGE)) == Status.OK
    extents = b"".join(struct.pack("<QQ", page, PAGE) for page in pages)
    return client.run(Opcode.FILL_APERTURE, 1, struct.pack("<4xI", len(pages)) + extents)


def test_help_and_manual_page_name_the_same_options():
    done = run("--help")
    manual = (TOP / "tools/rnic/weft-rnic.1").read_text().replace("\\-", "-")
    assert done.returncode == 0
    assert set(re.findall(r"--[a-z-]+", done.stdout)) == set(re.findall(r"--[a-z-]+", manual))


@pytest.mark.parametrize(
    ("options", "status", "complaint"),
    [
        ("--fast", 2, "unrecognized option '--fast'"),
        ("stray", 2, "unexpected argument 'stray'"),
        ("--address=example/24", 2, "'example' is not an IP address"),
        (f"--address={PEER}", 2, f"give a prefix length, as in {PEER}/24"),
        (f"--address={PEER}/33", 2, "from 0 to 32, not '33'"),
        (f"--address={OWN}/24", 2, "is given twice"),
        ("--address=127.0.0.1/8", 2, "not an ordinary unicast address"),
        ("--address=0.0.0.0/0", 2, "not an ordinary unicast address"),
        (f"--address=::ffff:{PEER}/120", 2, "not an ordinary unicast address"),
        ("--address=203.0.113.1/24", 1, "add it to an interface of this host"),
        ("--peers=fd00::/129", 2, "from 0 to 128"),
        ("--peers=10.0.0.0/8 " * 17, 2, "at most 16 times"),
        ("--mac=01:00:00:00:00:01", 2, "not a unicast MAC"),
        ("--mtu=1500x", 2, "--mtu must be a number"),
        ("--max-memory=-1", 2, "--max-memory must be a number"),
        ("--max-sockets=0", 2, "--max-sockets must be a number"),
        ("--socket=no/folder", 1, "cannot make the socket no/folder: No such file"),
        ("--socket=" + "x" * 108, 1, "1 to 107 characters"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_option_is_explained(options, status, complaint):
    done = run("--socket=socket", *GIVEN, *options.split())
    assert done.returncode == status
    assert complaint in done.stderr


@pytest.mark.parametrize("option", ["--socket=socket", GIVEN[0]])
def test_socket_and_address_are_required(option):
    done = run(option)
    assert done.returncode == 2
    assert "are required" in done.stderr


def test_a_file_in_the_sockets_place_is_left_alone():
    Path("socket").write_text("precious")
    done = run("--socket=socket", *GIVEN)
    assert (done.returncode, Path("socket").read_text()) == (1, "precious")
    assert "socket exists" in done.stderr


@pytest.mark.parametrize(
    ("ip", "flags", "reached"),
    [
        (OWN, 0, [OWN]),
        ("0.0.0.0", 0, [SECOND, OWN]),
        ("::", 0, [SECOND, OWN, OWN6]),
        ("::", 1, [OWN6]),
        ("127.0.0.1", 0, []),
        ("::1", 0, []),
    ],
)
def test_listener_covers_only_the_given_addresses(client, ip, flags, reached):
    assert client.listen(ip, PORT, flags=flags) == Status.OK
    assert [address for address in BOUND if answers(address)] == reached


def test_wildcard_of_another_family_takes_nothing(serve):
    client = serve(f"--address={OWN6}/64")
    assert client.listen("0.0.0.0", PORT) == Status.OK
    assert client.run(Opcode.ACCEPT, 1, struct.pack("<I", 1)) == Status.AGAIN


@pytest.mark.parametrize("ip", [PEER, PEER6, f"::ffff:{OWN}"])
def test_other_addresses_of_the_host_cannot_be_used(client, service, ip):
    assert client.listen(ip, PORT + 1) == Status.NO_ADDRESS
    assert client.connect(ip, ip, PORT) == Status.NO_ADDRESS


def test_accept_names_both_ends(client):
    assert client.listen("::", PORT) == Status.OK
    with socket.create_connection((OWN, PORT), PATIENCE_S, (PEER, 0)) as peer:
        peer.sendall(b"MPA")
        assert client.run_when_ready(Opcode.ACCEPT, 1, struct.pack("<I", 1)) == Status.OK
    assert (unpack_ip(client.response[8:]), unpack_ip(client.response[28:])) == (OWN, PEER)


@pytest.mark.parametrize(("wildcard", "peer", "own"), [("0.0.0.0", PEER, OWN), ("::", PEER6, OWN6)])
def test_wildcard_connects_from_a_given_address(client, service, wildcard, peer, own):
    assert client.connect(wildcard, peer, PORT) == Status.OK
    assert unpack_ip(client.response[8:]) == own


def test_peers_are_in_the_addresses_networks_by_default(client, service):
    assert client.connect(OWN, STRANGER, PORT) == Status.NO_NETWORK


@pytest.mark.parametrize(("ip", "status"), [(STRANGER, Status.OK), (PEER, Status.NO_NETWORK)])
def test_given_peers_replace_the_default(serve, service, ip, status):
    assert serve(*GIVEN, "--peers=198.51.100.128/25").connect(OWN, ip, PORT) == status


@pytest.mark.parametrize(
    "ip", ["127.0.0.1", "127.1.2.3", "0.0.0.0", "::1", "::", "::ffff:127.0.0.1", "::ffff:0.0.0.0"]
)
def test_loopback_is_out_of_reach_whatever_the_peers(serve, service, ip):
    client = serve(*GIVEN, "--peers=0.0.0.0/0", "--peers=::/0")
    assert client.connect(OWN6 if ":" in ip else OWN, ip, PORT) == Status.NO_NETWORK


def test_sockets_are_limited(serve):
    client = serve(*GIVEN, "--max-sockets=2")
    outcomes = [client.listen(OWN, PORT + number, number) for number in (1, 2, 3)]
    assert outcomes == [Status.OK, Status.OK, Status.NO_MEMORY]


def test_memory_is_limited_and_comes_back_at_a_stop(serve):
    client = serve(*GIVEN, "--max-memory=1")
    fast_region_of_32_kib = struct.pack("<32xIB", 2048, 1)
    for _ in range(2):
        outcomes = [client.run(Opcode.CREATE_REGION, 0, fast_region_of_32_kib) for _ in range(33)]
        assert outcomes[:24] == [Status.OK] * 24
        assert outcomes[-1] == Status.NO_MEMORY
        client.start()


def test_ids_and_doorbell_pages_are_limited(client):
    assert [create_cq(client, n) for n in (0, 65537)] == [Status.INVALID] * 2
    assert [create_cq(client, n) for n in (1, 65536)] == [Status.OK] * 2
    assert [create_qp(client, 32769), create_qp(client, page=1024)] == [Status.INVALID] * 2
    assert create_qp(client, 32768, page=1023) == Status.OK


def test_only_its_own_page_rings_for_a_queue_pair(client):
    assert [create_cq(client), create_qp(client), client.run(Opcode.ABORT_QP, 1)] == [Status.OK] * 3
    post_receive(client, 8)
    for page, flushed in (4, 0), (5, 1):
        client.ring(page, 0, 1)
        # A woken queue pair runs in the pass that answers the first of these.
        assert [client.state(), client.state()] == [State.RUNNING] * 2
        assert client.load(COMPLETIONS) == flushed


def test_a_ring_must_be_mapped_but_may_span_mappings(client):
    straddling = ELSEWHERE + PAGE - 64
    client.map(ELSEWHERE, PAGE, DATA)
    assert create_cq(client, address=straddling) == Status.INVALID
    client.map(ELSEWHERE + PAGE, PAGE, COMPLETIONS)
    assert create_cq(client, address=straddling) == Status.OK


@pytest.mark.parametrize(
    ("address", "offset", "error"),
    [(PAGE, 0, errno.EEXIST), (ELSEWHERE, MEMORY_SIZE, errno.EINVAL)],
    ids=["overlapping", "beyond-the-file"],
)
def test_bad_mapping_is_refused(client, address, offset, error):
    with pytest.raises(OSError) as refusal:
        client.map(address, PAGE, offset)
    assert refusal.value.errno == error


@pytest.mark.parametrize("mishap", ["unmapped", "read-only", "cut-off", "aperture-destroyed"])
def test_a_ring_that_is_taken_away_fails_the_function_until_it_is_stopped(client, mishap):
    client.map(ELSEWHERE, PAGE, MEMORY_SIZE - PAGE, writable=mishap != "read-only")
    assert fill_aperture(client, SENDS) == Status.OK
    sends = APERTURE if mishap == "aperture-destroyed" else ELSEWHERE
    assert [create_cq(client), create_qp(client, sends=sends)] == [Status.OK] * 2
    assert client.run(Opcode.DESTROY_APERTURE, 1) == Status.OK
    if mishap == "unmapped":
        client.unmap(ELSEWHERE, PAGE)
    if mishap == "cut-off":
        os.ftruncate(client.file, MEMORY_SIZE - PAGE)

    client.submit(Opcode.ABORT_QP, 1)
    assert client.state() == State.FAILED
    assert not any(os.pread(client.file, PAGE, MEMORY_SIZE - PAGE))
    client.start()
    assert client.state() == State.RUNNING


def test_unmapping_under_an_aperture_fails_the_function(client):
    client.map(ELSEWHERE, PAGE, DATA)
    assert fill_aperture(client, ELSEWHERE) == Status.OK
    client.unmap(ELSEWHERE, PAGE)
    assert client.state() == State.FAILED


def test_an_aperture_joins_scattered_pages(client):
    assert fill_aperture(client, DATA + PAGE, COMPLETIONS) == Status.OK
    assert create_cq(client, address=APERTURE + PAGE - HEADER_SIZE) == Status.OK
    post_receive(client, 8)
    assert [create_qp(client), client.run(Opcode.ABORT_QP, 1)] == [Status.OK] * 2
    assert (client.load(DATA + 2 * PAGE - HEADER_SIZE), client.load(COMPLETIONS + 4)) == (1, 77)


def test_a_send_and_its_fin_wait_for_a_receive(client, service, cleanup):
    assert [create_cq(client), create_qp(client)] == [Status.OK] * 2
    peer = attach(client, service, cleanup)
    peer.sendall(struct.pack("!HBB8xI4x8s4x", 26, 0x41, 0x43, 1, b"patience"))
    peer.shutdown(socket.SHUT_WR)
    # Once the stream is held, the function asks for a doorbell.
    while not client.load(RECEIVES + 76):
        assert client.state() == State.RUNNING
    post_receive(client, 8)
    client.ring(0, 0, 1)
    assert peer.recv(100) == b""
    assert client.memory[DATA : DATA + 8] == b"patience"


@pytest.mark.parametrize(
    ("region", "offset", "value"),
    [(Region.REGISTERS, 0x40, 0), (Region.CONFIG, 4, 2), (Region.CONFIG, 0x48, 0x8000)],
    ids=["stop", "no-bus-mastering", "function-level-reset"],
)
def test_stopping_resets_connections_and_listeners(client, service, cleanup, region, offset, value):
    assert [create_cq(client), create_qp(client)] == [Status.OK] * 2
    peer = attach(client, service, cleanup)
    service.close()
    assert client.listen(OWN, PORT) == Status.OK
    client.write(region, offset, value)
    assert client.state() == State.IDLE
    assert not answers(OWN)
    with pytest.raises(ConnectionResetError):
        peer.recv(1)


def test_a_client_that_talks_nonsense_makes_way_for_the_next(client):
    client.socket.sendall(b"GET / HTTP/1.1\r\n")
    assert client.replies.read() == b""
    with closing(Client(Path("socket"))) as second:
        assert second.state() == State.IDLE
        second.start()
        assert second.run(Opcode.QUERY, 0) == Status.OK
        assert struct.unpack_from("<II", second.response, 8) == (1, 64)


def test_sigterm_gives_a_busy_client_an_end_of_file_and_no_error(client):
    pid = client.socket.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED)
    os.kill(pid, signal.SIGSTOP)
    posted_doorbell = struct.pack("HHIIIQII4x", 0, Message.WRITE, 36, 16, 0, 0, Region.DOORBELLS, 4)
    client.socket.sendall(posted_doorbell * 1000)
    os.kill(pid, signal.SIGTERM)
    os.kill(pid, signal.SIGCONT)
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    assert client.socket.recv(1) == b""
