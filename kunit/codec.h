/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A second MPA framer, as plain as can be, to hold the engine's against. */
#ifndef WEFT_KUNIT_CODEC_H
#define WEFT_KUNIT_CODEC_H

#include <linux/types.h>

/* Room for the largest ULPDU as an FPDU with markers. */
#define CODEC_FPDU_MAX	66068

/* One direction of a stream. */
struct codec {
	u32 position;
	bool markers;
	bool crc;
};

u32 codec_frame(struct codec *codec, const u8 *ulpdu, u32 ulpdu_len, u8 *fpdu);
u32 codec_unframe(struct codec *codec, const u8 *data, u32 len, u8 *ulpdu, u32 *ulpdu_len);
u32 codec_hex(u8 *to, const char *hex);
void codec_pattern(u8 *to, u32 len);

#endif
