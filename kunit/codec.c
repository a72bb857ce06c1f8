// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The reference framer works an octet at a time, and shares no arithmetic with the engine. */
#include "codec.h"
#include "host.h"

struct walk {
	struct codec *codec;
	u32 at;				/* within the FPDU */
	u32 length_at;			/* of its length field */
	u32 limit;
};

/* If a marker is due, steps over it and says what it holds. */
static bool pass_marker(struct walk *walk, u32 *pointer)
{
	if (!walk->codec->markers || (walk->codec->position + walk->at) % 512)
		return false;
	*pointer = walk->at - walk->length_at;
	if (!walk->at)
		walk->length_at = 4;
	walk->at += 4;
	return true;
}

static void put_marker(struct walk *walk, u8 *fpdu)
{
	u32 pointer;

	if (pass_marker(walk, &pointer))
		put_unaligned_be32(pointer & 0xffff, fpdu + walk->at - 4);
}

static void put_octet(struct walk *walk, u8 *fpdu, u8 octet)
{
	put_marker(walk, fpdu);
	fpdu[walk->at++] = octet;
}

/* Returns the FPDU's size. */
u32 codec_frame(struct codec *codec, const u8 *ulpdu, u32 ulpdu_len, u8 *fpdu)
{
	struct walk walk = { .codec = codec };

	put_octet(&walk, fpdu, ulpdu_len >> 8);
	put_octet(&walk, fpdu, ulpdu_len);
	for (u32 i = 0; i < ulpdu_len; i++)
		put_octet(&walk, fpdu, ulpdu[i]);
	while (walk.at % 4)
		put_octet(&walk, fpdu, 0);
	put_marker(&walk, fpdu);
	put_unaligned_le32(codec->crc ? ~crc32c(~0U, fpdu, walk.at) : 0, fpdu + walk.at);
	codec->position += walk.at + 4;
	return walk.at + 4;
}

/* Every FPDU still has its CRC to come. */
static void check_marker(struct walk *walk, const u8 *fpdu)
{
	u32 pointer;
	bool passed = pass_marker(walk, &pointer);

	must(walk->at + 4 <= walk->limit);
	if (passed)
		must_equal(get_unaligned_be32(fpdu + walk->at - 4), pointer);
}

static u8 get_octet(struct walk *walk, const u8 *fpdu)
{
	if (walk->at % 4 == 0)
		check_marker(walk, fpdu);
	return fpdu[walk->at++];
}

/* Insists on a whole and faultless FPDU at @data, and returns its size. */
u32 codec_unframe(struct codec *codec, const u8 *data, u32 len, u8 *ulpdu, u32 *ulpdu_len)
{
	struct walk walk = { .codec = codec, .limit = len };

	*ulpdu_len = get_octet(&walk, data) << 8;
	*ulpdu_len |= get_octet(&walk, data);
	for (u32 i = 0; i < *ulpdu_len; i++)
		ulpdu[i] = get_octet(&walk, data);
	while (walk.at % 4)
		must_equal(get_octet(&walk, data), 0);
	check_marker(&walk, data);
	if (codec->crc)
		must_equal(get_unaligned_le32(data + walk.at), ~crc32c(~0U, data, walk.at));
	codec->position += walk.at + 4;
	return walk.at + 4;
}

static u8 nibble(char digit)
{
	must((digit >= '0' && digit <= '9') || (digit >= 'a' && digit <= 'f'));
	return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

/* Spaces mean nothing. Returns the number of octets. */
u32 codec_hex(u8 *to, const char *hex)
{
	u32 len = 0;

	while (*hex) {
		if (*hex == ' ') {
			hex++;
			continue;
		}
		to[len++] = nibble(hex[0]) << 4 | nibble(hex[1]);
		hex += 2;
	}
	return len;
}

/* The vectors' payload. Its period is prime, so no slip by a word or a page goes unseen. */
void codec_pattern(u8 *to, u32 len)
{
	u32 done = min_t(u32, len, 251);

	for (u32 i = 0; i < done; i++)
		to[i] = i;
	for (; done < len; done *= 2)
		memcpy(to + done, to, min(done, len - done));
}
