// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * MPA framing, outbound. FPDUs are packed so that each TCP segment of a burst is
 * exactly full of whole ones; a segment that cannot be filled ends the burst.
 */
#include "ddp_tx.h"
#include "mpa.h"

/* Room for an FPDU with any data header and some payload. */
#define MPA_SMALL_FPDU		32
/* Below this EMSS, the smallest MULPDU no longer fits a segment. */
#define MPA_MIN_SEGMENT		140

/* The largest ULPDU for the @space that is left of a segment. */
static __always_inline u32 mpa_ulpdu_room(u32 space, u32 first_marker, u32 mulpdu)
{
	u32 plain = mpa_without_markers(space, first_marker);
	u32 room = plain - min_t(u32, plain, MPA_LENGTH_LEN + MPA_CRC_LEN);

	/* If one FPDU may not fill the space, leave enough for another that can. */
	if (unlikely(room > mulpdu))
		room = min(mulpdu, room - MPA_SMALL_FPDU);
	return room;
}

static __always_inline void mpa_put_crc(const struct weng_qp *qp, u8 *fpdu, u32 size)
{
	put_unaligned_le32(qp->crc ? mpa_crc(fpdu, size) : 0, fpdu + size - MPA_CRC_LEN);
}

/* Puts the length, pad, markers and CRC around a ULPDU that is in place. */
static __always_inline u32 mpa_seal(const struct weng_qp *qp, u8 *fpdu, u32 ulpdu_len,
				    u32 first_marker)
{
	u32 size = mpa_fpdu_size(ulpdu_len, first_marker);
	u32 pad = -(MPA_LENGTH_LEN + ulpdu_len) % 4;
	u8 *crc = fpdu + size - MPA_CRC_LEN;
	u8 *pad_end = crc;

	put_unaligned_be16(ulpdu_len, fpdu + mpa_length_offset(first_marker));
	for (u32 at = first_marker; at < size; at += MPA_MARKER_INTERVAL) {
		put_unaligned_be32(mpa_marker_pointer(at, first_marker), fpdu + at);
		if (fpdu + at + MPA_MARKER_LEN == crc)
			pad_end -= MPA_MARKER_LEN;
	}
	if (pad) {
		u32 word = get_unaligned_le32(pad_end - 4);

		put_unaligned_le32(word & (~0U >> 8 * pad), pad_end - 4);
	}
	mpa_put_crc(qp, fpdu, size);
	return size;
}

/* Goes on with the message under way, in up to @most FPDUs of @size. Returns how many. */
static noinline u32 mpa_fill_train(struct weng_qp *qp, u8 *fpdu, u32 size, u32 most)
{
	struct weng_train train = {
		.first = fpdu + MPA_LENGTH_LEN,
		.length = size - MPA_LENGTH_LEN - MPA_CRC_LEN,
		.stride = size,
		.count = most,
	};

	weng_ddp_emit_train(qp, &train);
	for (u8 *end = fpdu + train.count * size; fpdu != end; fpdu += size) {
		put_unaligned_be16(size - MPA_LENGTH_LEN - MPA_CRC_LEN, fpdu);
		mpa_put_crc(qp, fpdu, size);
	}
	return train.count;
}

/* Returns the number of FPDUs. */
static __always_inline u32 mpa_fill(struct weng_qp *qp, struct weng_burst *burst, bool markers)
{
	const u32 segment = max_t(u32, burst->mss & ~3U, MPA_MIN_SEGMENT);
	const u32 mulpdu = mpa_mulpdu(burst->mss, markers);
	const bool one_per_segment = !markers && MPA_LENGTH_LEN + mulpdu + MPA_CRC_LEN == segment;
	u32 space = min(segment, burst->room & ~3U), fpdus = 0;
	/* Another segment may start up to here. */
	const u8 *last_start = burst->buffer + (segment == burst->mss ? burst->room - space : 0);
	u8 *fpdu = burst->buffer;
	int len;

	for (;;) {
		u32 first_marker = mpa_first_marker(markers,
						    qp->tx.position + (fpdu - burst->buffer));
		u32 size;

		len = weng_ddp_emit(qp, mpa_ulpdu_span(fpdu, first_marker),
				    mpa_ulpdu_room(space, first_marker, mulpdu));
		if (unlikely(len <= 0))
			break;
		size = mpa_seal(qp, fpdu, len, first_marker);
		fpdus++;
		fpdu += size;
		space -= size;
		if (space)
			continue;
		if (one_per_segment && qp->tx.message.run_len > segment && fpdu <= last_start) {
			u32 more = mpa_fill_train(qp, fpdu, segment,
						  (u32)(last_start - fpdu) / segment + 1);

			fpdus += more;
			fpdu += more * segment;
		}
		if (fpdu <= last_start)
			space = segment;
	}
	burst->length = fpdu - burst->buffer;
	burst->more = len < 0;
	return fpdus;
}

void weng_qp_transmit(struct weng_qp *qp, struct weng_burst *burst)
{
	weng_qp_lock(qp);
	if (weng_burst_begin(qp, burst)) {
		/* Compiled twice, so that the usual stream pays nothing for markers. */
		u32 fpdus = qp->tx.markers ? mpa_fill(qp, burst, true) : mpa_fill(qp, burst, false);

		weng_ddp_end_burst(qp, fpdus, burst->length);
	}
	weng_burst_end(qp, burst);
	weng_qp_unlock(qp);
}
