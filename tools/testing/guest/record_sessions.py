# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Captures sessions between two weft links into the given folder, for the host to decode."""

import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import pcap
import rig
from consumer import Consumer
from rdmap import pattern
from verbs import Qp

ETH_P_ALL = 3
SO_RCVBUFFORCE = 33
SIZES = (1, 100, 5000)
BULK_SIZE = 1 << 20
BULK_COUNT = 8


def each_operation(client: Qp, server: Qp) -> None:
    remote = server.pd.register(max(SIZES))
    for size in SIZES:
        source, sink = client.pd.register(pattern(size, size)), client.pd.register(size)
        server.recv(server.pd.register(size))
        client.send(source)
        server.recv_cq.succeed()
        client.write(source, remote.rkey, remote.iova)
        client.read(sink, remote.rkey, remote.iova)
        client.send_cq.succeed(3)
        assert sink.data == source.data


def bulk(client: Qp, server: Qp) -> None:
    source, sink = client.pd.register(pattern(BULK_SIZE)), server.pd.register(BULK_SIZE)
    server.recv()
    for _ in range(BULK_COUNT):
        client.write(source, sink.rkey, sink.iova)
    client.send()
    server.recv_cq.succeed()
    assert sink.data == source.data


def drain(tap: socket.socket) -> Iterator[bytes]:
    with suppress(BlockingIOError):
        while True:
            yield tap.recv(1 << 16, socket.MSG_DONTWAIT)


def record(near: rig.Link, far: rig.Link, traffic: Callable[[Qp, Qp], None], path: Path) -> None:
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as tap, Consumer() as consumer:
        # The socket keeps the whole session, so nothing depends on a reader's pace.
        tap.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 1 << 28)
        tap.bind((near.netdev, ETH_P_ALL))
        with rig.namespace(far.ns):
            listener = consumer.listen(far.address)
        client, server = consumer.join(listener)
        traffic(client.qp, server.qp)
        pcap.save(path, drain(tap))


def main(folder: Path) -> None:
    with rig.veth_pair(namespaces=(None, "far")) as links:
        for link in links:
            link.sh(f"ethtool -K {link.netdev} tso off gso off gro off")
            # An RTR is repeated on a slow host, which would shift the markers.
            link.set("mpa/peer_to_peer", 0)
        for markers in (0, 1):
            for link in links:
                link.set("mpa/markers", markers)
            for traffic in (each_operation, bulk):
                record(*links, traffic, folder / f"{traffic.__name__}-{markers}.pcap")
        rig.wait_for(lambda: not any(link.sh("rdma resource show cm_id") for link in links))
        for link in links:
            link.set("transport", "sctp")
        record(*links, each_operation, folder / "sctp.pcap")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
