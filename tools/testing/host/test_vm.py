# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""scripts/vm, whose verdict every other test relies on."""

import runpy
import subprocess
from pathlib import Path

import pytest

TOP = Path(__file__).resolve().parents[3]


def vm(*options, script):
    command = [TOP / "scripts/vm", *options, "--", "bash", "-ec", script]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--fast"], "unrecognized arguments: --fast"),
        (["--kernel", "2.6"], "invalid choice"),
        (["--share", "/no/such/folder"], "is not a folder"),
        (["--icount", "--peer", "true"], "not allowed with"),
    ],
    ids=["unknown", "kernel", "share", "icount-with-peer"],
)
def test_bad_option_is_named(options, complaint):
    done = vm(*options, script="true")
    assert done.returncode == 2
    assert complaint in done.stderr


def test_status_output_and_files_come_back(tmp_path):
    share = tmp_path / "with, and space"
    share.mkdir()
    (share / "in").write_text("from the host")
    script = f"""
        pwd; echo complaint >/dev/stderr
        cp '{share}/in' '{share}/out'
        touch written-by-a-guest
        setsid sleep 1000 &
        exit 7
    """
    done = vm("--share", share, script=script)
    assert (done.returncode, done.stdout, done.stderr) == (7, f"{TOP}\n", "complaint\n")
    assert (share / "out").read_text() == "from the host"
    assert not (TOP / "written-by-a-guest").exists()


def test_timeout_prints_the_console():
    done = vm("--timeout", "3", script="sleep 1000")
    assert done.returncode == 124
    assert "timed out; its console" in done.stderr


def test_kernel_warning_fails_a_command_that_succeeded():
    done = vm(script="echo '<4>WARNING: CPU: 0 PID: 1 at example.c:1' >/dev/kmsg")
    assert done.returncode == 125
    assert "example.c:1" in done.stderr


def test_a_report_ends_with_its_warning_even_after_the_log_has_wrapped():
    done = vm(script="""
        for line in 'WARNING: at example.c:1' 'CPU: 0' 'Call Trace:' ' ? guess+0x1/0x9' \\
                ' culprit+0x2a/0x90 [weft]'; do
            echo "<4>$line" >/dev/kmsg
        done
        for _ in {1..5000}; do printf '<7>%0900d\\n' 0 >/dev/kmsg; done
        test "$(dmesg | grep -c example.c)" = 0 && echo wrapped
    """)
    assert (done.returncode, done.stdout) == (125, "wrapped\n")
    ending = done.stderr.partition("In short:")[2]
    assert "example.c:1" in ending
    assert ending.rstrip().endswith("culprit+0x2a/0x90 [weft]")
    assert "guess" not in ending


def test_panic_prints_the_console():
    done = vm(script="echo c >/proc/sysrq-trigger")
    assert done.returncode == 125
    assert "Kernel panic" in done.stderr


def test_two_guests_share_a_wire_and_the_peer_can_fail_the_run():
    done = vm("--peer", "ping -c 1 192.0.2.1 && exit 5", script="ping -c 1 192.0.2.2")
    assert done.returncode == 5
    assert "\n64 bytes from 192.0.2.2" in done.stdout
    assert "peer: 64 bytes from 192.0.2.1" in done.stdout


def test_icount_time_is_repeatable():
    # The first round also reads programs from the disk.
    script = """
        for round in 1 2 3 4; do
            start=${EPOCHREALTIME/./}
            for ((i = 0; i < 5000; i++)); do :; done
            times+=($((${EPOCHREALTIME/./} - start)))
        done
        echo ${times[@]:1}
    """
    done = vm("--icount", script=script)
    times = sorted(map(int, done.stdout.split()))
    assert len(times) == 3
    assert times[1] < times[0] * 1.01


def test_only_the_cores_own_leaks_are_passed_over():
    def leak(*frames):
        head = "unreferenced object 0xffff88800c8d34a0 (size 16):\n  backtrace (crc dd1d51d9):\n"
        return head + "".join(f"    {frame}\n" for frame in (*frames, "kthread+0x2c5/0x3d0"))

    copy = "kmemdup_noprof+0x22/0x50"
    theirs = leak(copy, "cm_event_handler+0x3d9/0x6c0 [iw_cm]", "0xffffffffa01874b1")
    theirs += leak("radix_tree_insert+0x18c/0x540", "uapi_merge_def+0x812/0x1700 [ib_uverbs]")
    ours = leak(copy, "0xffffffffa01874b1")
    ours += leak("__kmalloc_noprof+0xca/0x4d0", "uapi_merge_def+0x812/0x1700 [ib_uverbs]")
    pattern = runpy.run_path(str(TOP / "scripts/machine/guest.py"))["CORE_LEAK"]
    assert pattern.sub("", ours + theirs + ours + theirs) == ours + ours


@pytest.mark.parametrize("complaint", [
    "weft 0000:00:11.0: cacheline tracking EEXIST, overlapping mappings aren't supported",
    "exceeded 7 overlapping mappings of cacheline 0x0000000000870000",
])
@pytest.mark.parametrize(("caller", "passed_over"), [
    ("ib_umem_get+0x593/0x8f0 [ib_uverbs]", True), ("weft_pci_map+0x93/0x1f0 [weft]", False),
])
def test_only_a_consumers_overlapping_dma_is_passed_over(complaint, caller, passed_over):
    lines = ["------------[ cut here ]------------", f"DMA-API: {complaint}",
             "WARNING: CPU: 1 PID: 643 at kernel/dma/debug.c:463", f" {caller}", "---[ end trace"]
    log = "".join(f"[ 1282.375813] {line}\n" for line in lines)
    guest = runpy.run_path(str(TOP / "scripts/machine/guest.py"))
    rest = guest["WARNING_BLOCK"].sub(guest["unless_a_consumers_dma"], log)
    assert ("WARNING" not in rest) == passed_over
