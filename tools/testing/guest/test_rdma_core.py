# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""rdma-core's own Python tests. Each must pass, unless it is listed here with a reason."""

import json
import sys
from fnmatch import fnmatch

import pytest

import rdma_core_suite
import rig

# Documentation/verbs.rst has the same reasons. A test goes by the first that names it.
CANNOT_APPLY = {
    "another type of queue pair": """
        test_addr.* test_flow.* test_rss_traffic.* *_ud* *_uc_* *_raw_* *_xrc_*
        *_multicast_* *.test_resize_cq *.test_query_data_in_order *_qp_state_bad_flow
        *.test_full_rq_bad_flow *.test_rq_with_larger_sgl_bad_flow""",
    "an operation that iWARP lacks": "*_send_imm *_atomic_write *_rc_flush*",
    "an optional feature": """
        test_odp.* *DMTest.* *.DeviceMemory* *.DmaBuf* test_parent_domain.* test_shared_pd.*
        test_tag_matching.* *.test_resize_srq""",
    "what InfiniBand's connection manager does": """
        *.test_rdmacm_async_traffic *.test_rdmacm_async_traffic_external_qp
        *.test_atomic_invalid_qp_access""",
    "an empty GID entry": "*.test_query_gid_ex_bad_flow",
    "a completion that waits for the peer": """
        *.test_mr_rereg_access* *.test_mr_rereg_addr *.test_mr_rereg_pd *_mw_type[12]*
        *_rc_bind_mw *_rc_rdma_write *_rc_rdma_write_zero_length""",
}
# These apply, but for connecting their queue pairs by hand.
NEED_RDMA_CM = (
    "test_atomic.*", "test_cq_events.*", "test_cqex.CqExTestCase.*", "*.test_mr_rereg_atomic",
    "test_qpex.*", "test_relaxed_ordering.*", "test_srq.*",
)
OMITTED = " ".join(CANNOT_APPLY.values()).split()


def run_suite(link, *options):
    output = rig.sh([sys.executable, rdma_core_suite.__file__, link.name, *options], timeout=280)
    results = [json.loads(line) for line in output.splitlines() if line.startswith('{"test"')]
    bad = [result for result in results if result["outcome"] not in ("passed", "omitted")]
    assert not bad, "\n".join("{test}: {outcome}: {detail}".format(**result) for result in bad)
    assert any(result["outcome"] == "passed" for result in results)
    return [result["test"] for result in results]


@pytest.mark.timeout(300)
def test_unchanged(link):
    names = run_suite(link, "--omit", *OMITTED, *NEED_RDMA_CM)
    unused = [pattern for pattern in OMITTED if not any(fnmatch(n, pattern) for n in names)]
    assert not unused


@pytest.mark.timeout(300)
def test_connected_through_rdma_cm(link):
    run_suite(link, "--rdma-cm", "--only", *NEED_RDMA_CM, "--omit", *OMITTED)
