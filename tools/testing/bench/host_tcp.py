# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The PCI functions' yardstick: TCP between two host programs, on a wire like theirs."""

import os

import jobs
from model import TCP, Figure, Results, Verbs
from rig import Link
from tables import TABLES
from wire import Wire, addresses

CLIENT, SERVER = 1, 3


def measure(keys: list[str]) -> Results:
    """Leaves this process in the wire's network namespace."""
    if not keys:
        return {}
    rows = {table.key(row.title): row for table in TABLES for row in table.rows}
    wire = Wire()
    wire.add_station(CLIENT)
    wire.add_station(SERVER)
    server = Link("", "eth0", addresses(SERVER)[0].partition("/")[0], driver="")
    client = Link("", "eth0", "", f"/proc/{os.getpid()}/fd/{wire.stations[CLIENT]}", driver="")

    results: Results = {}
    with wire.at_station(SERVER):
        for key in keys:
            row = rows[key]
            assert isinstance(row.job, Verbs)
            figure = jobs.run_verbs(row.job, server, client).figures[row.figure]
            results[key] = {TCP: Figure(figure.value * row.scale)}
    return results
