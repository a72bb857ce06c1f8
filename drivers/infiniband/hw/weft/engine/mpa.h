/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The shape of an FPDU (RFC 5044 section 4), for both directions. */
#ifndef WENG_MPA_H
#define WENG_MPA_H

#include "span.h"

#define MPA_LENGTH_LEN		2
#define MPA_CRC_LEN		4
#define MPA_MARKER_LEN		WENG_HOLE_LEN
#define MPA_MARKER_INTERVAL	(WENG_HOLE_GAP + WENG_HOLE_LEN)
#define MPA_POINTER_MASK	0xfffc
#define MPA_MIN_MULPDU		128
#define MPA_MAX_MULPDU		64768

/* The offset of the first marker in an FPDU that starts at @position. */
static inline u32 mpa_first_marker(bool markers, u32 position)
{
	return markers ? -position % MPA_MARKER_INTERVAL : WENG_NO_HOLE;
}

/* A marker between two FPDUs belongs to the second, ahead of its length field. */
static inline u32 mpa_length_offset(u32 first_marker)
{
	return first_marker ? 0 : MPA_MARKER_LEN;
}

static inline struct weng_span mpa_ulpdu_span(u8 *fpdu, u32 first_marker)
{
	return (struct weng_span) {
		.at = fpdu + mpa_length_offset(first_marker) + MPA_LENGTH_LEN,
		.run = (first_marker ?: WENG_HOLE_GAP) - MPA_LENGTH_LEN,
	};
}

/* The size of an FPDU on the wire, with its pad, CRC and markers. */
static inline u32 mpa_fpdu_size(u32 ulpdu_len, u32 first_marker)
{
	u32 size = ((MPA_LENGTH_LEN + ulpdu_len + 3) & ~3U) + MPA_CRC_LEN;

	if (size > first_marker)
		size += MPA_MARKER_LEN * (1 + (size - first_marker - 1) / WENG_HOLE_GAP);
	return size;
}

/* What the marker at @offset within its FPDU must say. */
static inline u32 mpa_marker_pointer(u32 offset, u32 first_marker)
{
	return offset ? offset - mpa_length_offset(first_marker) : 0;
}

static inline u32 mpa_crc(const u8 *fpdu, u32 size)
{
	return ~crc32c(~0U, fpdu, size - MPA_CRC_LEN);
}

/* How many octets of @size are left when the markers within them are taken out. */
static inline u32 mpa_without_markers(u32 size, u32 first_marker)
{
	if (size > first_marker)
		size -= MPA_MARKER_LEN * (1 + (size - first_marker - 1) / MPA_MARKER_INTERVAL);
	return size;
}

/* RFC 5044 section 4.5. */
static inline u32 mpa_mulpdu(u32 emss, bool markers)
{
	int room = mpa_without_markers(emss, markers ? 0 : WENG_NO_HOLE);

	room -= MPA_LENGTH_LEN + MPA_CRC_LEN + emss % 4;
	return clamp(room, MPA_MIN_MULPDU, MPA_MAX_MULPDU);
}

#endif
