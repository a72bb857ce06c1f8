# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Measures cells in a guest, and prints a line of JSON for each.

The argument is JSON too: `cells` lists row keys with columns, and `profile` asks for profiles.
"""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import groupby, product

import jobs
import rig
import sampling
import storage
from model import COLUMNS, RDMA, Figure, Fio, Kverbs, Perftest, Row, Verbs
from tables import TABLES

# Runs a row's job, inside a wrapping command if one is given.
Runner = Callable[[Row, Sequence[str]], jobs.Outcome]

FAILURES = (rig.CommandError, OSError)


@dataclass(frozen=True, order=True)
class Bed:
    """What must be set up for a cell. Cells that can share it do."""

    column: int
    consumer: str
    mtu: int
    settings: tuple[tuple[str, int | str], ...]

    @property
    def driver(self) -> str | None:
        return COLUMNS[self.column] if COLUMNS[self.column] in RDMA else None


@contextmanager
def settings(bed: Bed, *links: rig.Link) -> Iterator[None]:
    with ExitStack() as stack:
        for link, (name, value) in product(links, bed.settings if bed.driver else ()):
            # A link goes with its bed, but a function stays.
            if link.name.startswith("weft_pci"):
                stack.callback(link.set, name, link.get(name))
            link.set(name, value)
        yield


@contextmanager
def verbs_bed(bed: Bed) -> Iterator[Runner]:
    def run(row: Row, wrapper: Sequence[str]) -> jobs.Outcome:
        if isinstance(row.job, Perftest):
            return jobs.run_perftest(row.job, server, client)
        assert isinstance(row.job, Verbs)
        return jobs.run_verbs(row.job, server, client, wrapper)

    with (
        rig.veth_pair(bed.driver, bed.driver, bed.mtu) as (server, client),
        settings(bed, server, client),
    ):
        rig.wait_until_reachable(client, server.address)
        # Reading programs and modules from the host would count as idle time.
        jobs.run_verbs(Verbs("write", "time_ms=0"), server, client)
        yield run


@contextmanager
def pci_bed(bed: Bed) -> Iterator[Runner]:
    def run(row: Row, wrapper: Sequence[str]) -> jobs.Outcome:
        assert isinstance(row.job, Verbs)
        return jobs.run_verbs(row.job, server, client, wrapper)

    with rig.function_and_nic("weft") as (client, server), rig.new_namespace("second"):
        client.ns = "/proc/1/ns/net"
        # In the first one's namespace, its address would be local and its network the same.
        rig.sh("ip link set rnic1 netns second")
        if bed.consumer == "function":
            server = rig.Link("weft_pci1", "rnic1", "198.51.100.3", "second")
            server.sh(f"ip address add {server.address}/24 dev rnic1; ip link set rnic1 up")
        try:
            with settings(bed, server, client):
                yield run
        finally:
            rig.sh("ip -n second link set rnic1 netns 1")


@contextmanager
def storage_bed(bed: Bed) -> Iterator[Runner]:
    def run(row: Row, wrapper: Sequence[str]) -> jobs.Outcome:
        assert isinstance(row.job, Fio)
        return jobs.run_fio(row.job, path, wrapper)

    # TCP needs only the address, so any driver will do.
    with (
        rig.local_link(bed.driver or "siw", mtu=bed.mtu) as link,
        settings(bed, link),
        storage.CONSUMERS[bed.consumer](link.address, rdma=bool(bed.driver)) as path,
    ):
        yield run


@contextmanager
def kernel_bed(bed: Bed) -> Iterator[Runner]:
    def run(row: Row, wrapper: Sequence[str]) -> jobs.Outcome:
        assert isinstance(row.job, Kverbs)
        return jobs.run_kverbs(row.job, link, wrapper)

    with rig.local_link(COLUMNS[bed.column], mtu=bed.mtu) as link:
        yield run


BEDS = {"": verbs_bed, Kverbs.consumer: kernel_bed, "function": pci_bed, "link": pci_bed}


def report(key: str, bed: Bed, figure: Figure, profile: str = "") -> None:
    cell = {"key": key, "column": COLUMNS[bed.column], "figure": asdict(figure)}
    print(json.dumps(cell | {"profile": profile}), flush=True)


def measure(bed: Bed, rows: dict[str, Row], profile: bool) -> None:
    outcomes: dict[object, jobs.Outcome] = {}
    with ExitStack() as stack:
        try:
            run = stack.enter_context(BEDS.get(bed.consumer, storage_bed)(bed))
        except FAILURES as error:
            for key in rows:
                report(key, bed, Figure(error=str(error)))
            return
        for key, row in rows.items():
            try:
                if row.job not in outcomes:
                    outcomes[row.job] = run(row, ())
                figure = outcomes[row.job].figures[row.figure]
                figure = replace(figure, value=figure.value * row.scale)
                text = sampling.profile(partial(run, row), row.figure, figure) if profile else ""
                report(key, bed, figure, text)
            except FAILURES as error:
                report(key, bed, Figure(error=str(error)))


def main() -> None:
    plan = json.loads(sys.argv[1])
    known = {table.key(row.title): (table, row) for table in TABLES for row in table.rows}

    def bed_for(cell: list[str]) -> Bed:
        table, row = known[cell[0]]
        consumer = row.job.consumer if isinstance(row.job, Fio | Kverbs) else row.pci_peer
        return Bed(COLUMNS.index(cell[1]), consumer, table.mtu, tuple(row.settings.items()))

    rig.drop_unused_providers()
    for bed, cells in groupby(sorted(plan["cells"], key=bed_for), bed_for):
        measure(bed, {key: known[key][1] for key, _ in cells}, plan["profile"])


if __name__ == "__main__":
    main()
