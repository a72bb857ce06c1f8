// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* DDP over SCTP, outbound: a chunk for each segment, and the session's control chunks. */
#include "ddp_tx.h"
#include "sctp.h"

#define CHUNK_OVERHEAD		(sizeof(struct weng_chunk) + WENG_SSN_LEN)
/* RFC 5043 section 9. */
#define MIN_SEGMENT_LIMIT	516U
/* Where segments may be longer than this, one can be cut short by its burst's end. */
#define WORTH_A_SEGMENT		16384U

static u32 chunk_seal(struct weng_session *session, struct weng_chunk *chunk, u16 ppid, u32 length)
{
	chunk->length = length;
	chunk->ppid = ppid;
	put_unaligned_be16(session->next_out++, chunk->data);
	return weng_chunk_size(length);
}

/* A start-up frame has its length where the chunk has its DDP-SSN. Returns the chunk's size. */
u32 weng_session_open(struct weng_session *session, struct weng_chunk *chunk, const u8 *frame,
		      u32 len)
{
	memcpy(chunk->data, frame, len);
	return chunk_seal(session, chunk, WENG_PPID_CONTROL, len);
}

u32 weng_session_terminate(struct weng_session *session, struct weng_chunk *chunk)
{
	put_unaligned_be16(WEFT_SESSION_TERMINATE, chunk->data + WENG_SSN_LEN);
	return chunk_seal(session, chunk, WENG_PPID_CONTROL, WEFT_SESSION_HEADER_LEN);
}

static void session_fill(struct weng_session *session, struct weng_burst *burst)
{
	const u32 limit = clamp_t(u32, burst->mss, WENG_SSN_LEN + MIN_SEGMENT_LIMIT, 0xffff) -
			  WENG_SSN_LEN;
	u32 space = burst->room & ~3U, chunks = 0, octets = 0;
	int len;

	do {
		struct weng_chunk *chunk = (void *)(burst->buffer + burst->length);
		struct weng_span span = { chunk->data + WENG_SSN_LEN, WENG_NO_HOLE };
		u32 size;

		len = weng_ddp_emit(session->qp, span,
				    min(limit, space - min_t(u32, space, CHUNK_OVERHEAD)));
		if (len <= 0)
			break;
		size = chunk_seal(session, chunk, WENG_PPID_SEGMENT, WENG_SSN_LEN + len);
		burst->length += size;
		space -= size;
		octets += chunk->length;
		chunks++;
	} while (space >= CHUNK_OVERHEAD + min(limit, WORTH_A_SEGMENT));
	burst->more = len;
	weng_ddp_end_burst(session->qp, chunks, octets);
}

/* burst->mss is the most user data that goes in one packet. The buffer is aligned for chunks. */
void weng_session_transmit(struct weng_session *session, struct weng_burst *burst)
{
	weng_qp_lock(session->qp);
	if (weng_burst_begin(session->qp, burst))
		session_fill(session, burst);
	weng_burst_end(session->qp, burst);
	weng_qp_unlock(session->qp);
}
