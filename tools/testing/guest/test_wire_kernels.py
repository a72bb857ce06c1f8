# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The wire tests that also run on the other kernels, gathered so that they share one guest."""

import pytest

import test_wire_close as close
import test_wire_ddp as ddp
import test_wire_extensions as extensions
import test_wire_framing as framing
import test_wire_negotiation as negotiation
import test_wire_peers as peers
import test_wire_rdmap as rdmap
import test_wire_security as security
import test_wire_startup as startup
import test_wire_terminate as terminate

pytestmark = [pytest.mark.kernels("7.3", "debug"), pytest.mark.not_repeated, pytest.mark.tidy]

globals().update((test.__name__, test) for test in (
    startup.test_malformed_request_is_dropped_and_the_listener_serves_on,
    startup.test_malformed_reply_fails_the_connect,
    startup.test_listener_outlives_callers_that_hang_up,
    startup.test_half_a_reply_and_a_close_has_one_outcome,
    startup.test_caller_leaves_before_the_consumer_decides,
    startup.test_reply_too_long_for_the_consumer_fails_the_connect,
    startup.test_rejection_is_one_reply_and_a_fin,
    startup.test_close_without_a_reply_brings_a_revision_1_request,
    startup.test_wildcard_listeners_hear_only_their_own_namespace,
    negotiation.test_server_sends_first_once_the_rtr_is_in,
    negotiation.test_ord_0_connects_to_a_responder_that_takes_only_a_read,
    peers.test_imitated_responder,
    framing.test_markers_go_to_whoever_asks,
    framing.test_longest_length_field_is_accepted,
    framing.test_write_and_send_cut_at_every_octet,
    framing.test_many_fpdus_in_pieces_of_one_size,
    framing.test_marker_that_points_elsewhere,
    close.test_abortive_close_reaches_the_consumer,
    close.test_disconnect_sends_what_is_queued_and_nothing_newer,
    close.test_abort_still_delivers_what_has_completed,
    ddp.test_write_with_a_bad_stag,
    ddp.test_send_beyond_its_buffer,
    ddp.test_send_without_a_receive_holds_the_stream,
    ddp.test_segment_shorter_than_its_header,
    rdmap.test_read_of_a_bad_source,
    rdmap.test_source_deregistered_under_a_read,
    rdmap.test_response_that_does_not_match_its_read,
    rdmap.test_terminate_follows_a_whole_fpdu_and_ends_the_stream,
    terminate.test_message_refused_while_it_is_being_sent,
    terminate.test_malformed_terminate_ends_the_stream_unanswered,
    extensions.test_atomics_of_several_streams_exclude_each_other,
    security.test_write_under_way_stops_with_its_stag,
    security.test_overflow_of_one_cq_spares_the_streams_of_others,
))
