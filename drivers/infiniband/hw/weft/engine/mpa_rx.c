// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * MPA framing, inbound. An FPDU that lies whole in the host's buffer is checked
 * there and copied once, into place. Only one that comes in pieces is staged.
 */
#include "ddp_rx.h"
#include "mpa.h"

#define MPA_STAGE_MIN		2048
#define MPA_STAGE_MAX		mpa_fpdu_size(0xffff, 0)

static __always_inline bool mpa_markers_agree(const u8 *fpdu, u32 size, u32 first_marker)
{
	for (u32 at = first_marker; at < size; at += MPA_MARKER_INTERVAL)
		if ((get_unaligned_be32(fpdu + at) ^ mpa_marker_pointer(at, first_marker)) &
		    MPA_POINTER_MASK)
			return false;
	return true;
}

static __always_inline bool mpa_crc_agrees(const struct weng_qp *qp, const u8 *fpdu, u32 size)
{
	return !qp->crc || mpa_crc(fpdu, size) == get_unaligned_le32(fpdu + size - MPA_CRC_LEN);
}

/* Checks a whole FPDU and passes it up. Returns false if it has to be offered again. */
static __always_inline bool mpa_deliver(struct weng_qp *qp, const u8 *fpdu, u32 size,
					u32 ulpdu_len, u32 first_marker)
{
	struct weng_segment *seg = &qp->rx.segment;

	if (!mpa_crc_agrees(qp, fpdu, size)) {
		weng_env_count(qp->eng, WEFT_COUNT_CRC_ERRORS, 1);
		weng_terminate(qp, WEFT_TERM_CRC);
		return true;
	}
	if (unlikely(!qp->tx.allowed))
		weng_qp_first_fpdu(qp);
	if (!mpa_markers_agree(fpdu, size, first_marker)) {
		weng_env_count(qp->eng, WEFT_COUNT_MARKER_ERRORS, 1);
		weng_terminate(qp, WEFT_TERM_MARKER);
		return true;
	}

	seg->length = ulpdu_len;
	seg->payload = mpa_ulpdu_span((u8 *)fpdu, first_marker);
	if (unlikely(!weng_ddp_receive(qp, seg))) {
		WRITE_ONCE(qp->rx.held, true);
		return false;
	}
	qp->rx.position += size;
	return true;
}

/*
 * How many octets the FPDU at @data needs, as far as its first @len tell. The
 * length field is read once: the buffer's pages may belong to the sender.
 */
static __always_inline u32 mpa_measure(const u8 *data, size_t len, u32 first_marker,
				       u32 *ulpdu_len)
{
	u32 offset = mpa_length_offset(first_marker);

	if (unlikely(len < offset + MPA_LENGTH_LEN))
		return offset + MPA_LENGTH_LEN;
	*ulpdu_len = get_unaligned_be16(data + offset);
	barrier();
	return mpa_fpdu_size(*ulpdu_len, first_marker);
}

static void mpa_replace_stage(struct weng_rx *rx, u8 *stage, u32 size)
{
	if (rx->staged)
		memcpy(stage, rx->stage, rx->staged);
	kvfree(rx->stage);
	rx->stage = stage;
	rx->stage_size = size;
}

/* If memory is short, holds the stream for weng_mpa_provide_stage(). */
static bool mpa_reserve_stage(struct weng_qp *qp, u32 size)
{
	struct weng_rx *rx = &qp->rx;
	u8 *stage;

	if (size > rx->stage_size) {
		size = max_t(u32, size, MPA_STAGE_MIN);
		stage = kmalloc(size, GFP_ATOMIC | __GFP_NOWARN);
		if (!stage) {
			WRITE_ONCE(rx->needs_stage, true);
			WRITE_ONCE(rx->held, true);
			weng_env_wake_after(qp, WENG_RETRY_MS);
			return false;
		}
		mpa_replace_stage(rx, stage, size);
	}
	return true;
}

/* May sleep. If it fails too, the next attempt to stage sets another timer. */
void weng_mpa_provide_stage(struct weng_qp *qp)
{
	u8 *stage = kvmalloc(MPA_STAGE_MAX, GFP_KERNEL);

	if (!stage)
		return;
	weng_qp_lock(qp);
	mpa_replace_stage(&qp->rx, stage, MPA_STAGE_MAX);
	weng_qp_unlock(qp);
}

/* An idle stream keeps no stage. */
void weng_mpa_drop_stage(struct weng_qp *qp)
{
	struct weng_rx *rx = &qp->rx;

	if (qp->state == WENG_QP_STOPPED)
		rx->staged = 0;
	else if (rx->staged || rx->needs_stage)
		return;
	kvfree(rx->stage);
	rx->stage = NULL;
	rx->stage_size = 0;
}

/* Adds to the staged FPDU, and delivers it once it is whole. Returns what it took. */
static size_t mpa_stage(struct weng_qp *qp, const u8 *data, size_t len)
{
	struct weng_rx *rx = &qp->rx;
	u32 first_marker = mpa_first_marker(rx->markers, rx->position);
	u32 size, ulpdu_len = 0;
	size_t taken = 0;

	while ((size = mpa_measure(rx->stage, rx->staged, first_marker, &ulpdu_len)) > rx->staged) {
		u32 step = min_t(size_t, size - rx->staged, len - taken);

		if (!step || !mpa_reserve_stage(qp, size))
			return taken;
		memcpy(rx->stage + rx->staged, data + taken, step);
		rx->staged += step;
		taken += step;
	}

	if (mpa_deliver(qp, rx->stage, size, ulpdu_len, first_marker)) {
		rx->staged = 0;
		weng_env_count(qp->eng, WEFT_COUNT_RX_FPDUS, 1);
		weng_env_count(qp->eng, WEFT_COUNT_RX_STAGED_FPDUS, 1);
	}
	return taken;
}

static bool mpa_takes_input(const struct weng_qp *qp)
{
	return !qp->rx.held && qp->state != WENG_QP_STOPPED;
}

/* Takes the FPDUs that go on as DDP predicts, and returns the first that does not. */
static __always_inline const u8 *mpa_take_sequels(struct weng_qp *qp, const u8 *first,
						  const u8 *end, u32 *fpdus, bool markers)
{
	size_t header = mpa_length_offset(mpa_first_marker(markers, qp->rx.position)) +
			MPA_LENGTH_LEN;
	struct weng_sequel predicted, next;
	const u8 *fpdu = first;

	if (header >= (size_t)(end - first) || !weng_ddp_is_worth_predicting(first + header) ||
	    !weng_ddp_predict(qp, &predicted))
		return first;
	/* A copy whose address is not taken stays in registers. */
	for (next = predicted;; ++*fpdus) {
		u32 first_marker = mpa_first_marker(markers, qp->rx.position + (fpdu - first));
		struct weng_span ulpdu = mpa_ulpdu_span((u8 *)fpdu, first_marker);
		u32 ulpdu_len = 0;
		u32 size = mpa_measure(fpdu, end - fpdu, first_marker, &ulpdu_len);

		if (size > (size_t)(end - fpdu) || !weng_ddp_is_sequel(&next, ulpdu, ulpdu_len) ||
		    !mpa_crc_agrees(qp, fpdu, size) || !mpa_markers_agree(fpdu, size, first_marker))
			break;
		weng_ddp_place_sequel(&next, ulpdu, ulpdu_len);
		fpdu += size;
	}
	weng_ddp_end_prediction(qp, next.to);
	qp->rx.position += fpdu - first;
	return fpdu;
}

/* Delivers the FPDUs that lie whole at the start of @data, and returns their size. */
static __always_inline size_t mpa_take_whole(struct weng_qp *qp, const u8 *data, size_t len,
					     bool markers)
{
	const u8 *fpdu = data, *end = data + len;
	u32 fpdus = 0;

	while (likely(qp->state != WENG_QP_STOPPED)) {
		u32 first_marker = mpa_first_marker(markers, qp->rx.position);
		u32 ulpdu_len = 0;
		u32 size = mpa_measure(fpdu, end - fpdu, first_marker, &ulpdu_len);

		if (size > (size_t)(end - fpdu) ||
		    !mpa_deliver(qp, fpdu, size, ulpdu_len, first_marker))
			break;
		fpdu += size;
		fpdus++;
		if (weng_ddp_may_predict(qp))
			fpdu = mpa_take_sequels(qp, fpdu, end, &fpdus, markers);
	}
	weng_env_count(qp->eng, WEFT_COUNT_RX_FPDUS, fpdus);
	return fpdu - data;
}

/*
 * Takes the next octets of the stream, cut anywhere, and returns how many it
 * used: fewer than @len only if the stream is now held. The host has locked
 * the queue pair, so that it can pass several buffers in one batch.
 */
size_t weng_mpa_receive(struct weng_qp *qp, const u8 *data, size_t len)
{
	struct weng_rx *rx = &qp->rx;
	size_t used = 0;

	lockdep_assert_held(&qp->lock);
	qp->tx.nudge_at_ms = 0;
	if (unlikely(rx->staged) && mpa_takes_input(qp))
		used = mpa_stage(qp, data, len);
	/* Compiled twice, so that the usual stream pays nothing for markers. */
	if (used < len && mpa_takes_input(qp))
		used += rx->markers ? mpa_take_whole(qp, data + used, len - used, true) :
				      mpa_take_whole(qp, data + used, len - used, false);
	if (unlikely(used < len) && mpa_takes_input(qp))
		used += mpa_stage(qp, data + used, len - used);

	if (len && !rx->held)
		WRITE_ONCE(rx->needs_stage, false);
	weng_env_count(qp->eng, WEFT_COUNT_RX_BYTES, used);
	return qp->state == WENG_QP_STOPPED ? len : used;
}
