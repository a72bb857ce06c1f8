// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* CRC32c, about as fast as the kernel's: a slower one would flatter the benchmark's ratio. */
#include <linux/crc32c.h>
#include <linux/minmax.h>
#include <linux/unaligned.h>

#define POLYNOMIAL	0x82f63b78

static u32 octet_crcs[256];

static u32 crc_by_table(u32 crc, const u8 *data, size_t len)
{
	while (len--)
		crc = crc >> 8 ^ octet_crcs[(crc ^ *data++) & 0xff];
	return crc;
}

static u32 (*best_crc)(u32 crc, const u8 *data, size_t len) = crc_by_table;

#ifdef __x86_64__
#include <immintrin.h>

#define WITH_CRC_INSTRUCTIONS	__attribute__((target("sse4.2,pclmul")))
#define LANE_MIN_WORDS		8
#define LANE_MAX_WORDS		512

/* Entry n is x^(64n - 33): the product and its reduction supply the other 33. */
static u32 skips[2 * LANE_MAX_WORDS + 1];

/* The CRC after @words more words of zeroes. */
static WITH_CRC_INSTRUCTIONS u32 crc_skip(u32 crc, size_t words)
{
	__m128i product = _mm_clmulepi64_si128(_mm_cvtsi32_si128(crc),
					       _mm_cvtsi32_si128(skips[words]), 0);

	return _mm_crc32_u64(0, _mm_cvtsi128_si64(product));
}

/* The instruction takes three cycles but can start in each, so three lanes run abreast. */
static WITH_CRC_INSTRUCTIONS u32 crc_three_lanes(u32 crc, const u8 *data, size_t words)
{
	u64 first = crc, second = 0, third = 0;

	for (const u8 *end = data + 8 * words; data != end; data += 8) {
		first = _mm_crc32_u64(first, get_unaligned_le64(data));
		second = _mm_crc32_u64(second, get_unaligned_le64(data + 8 * words));
		third = _mm_crc32_u64(third, get_unaligned_le64(data + 16 * words));
	}
	return crc_skip(first, 2 * words) ^ crc_skip(second, words) ^ third;
}

static WITH_CRC_INSTRUCTIONS u32 crc_by_instruction(u32 crc, const u8 *data, size_t len)
{
	while (len >= 24 * LANE_MIN_WORDS) {
		size_t words = min_t(size_t, len / 24, LANE_MAX_WORDS);

		crc = crc_three_lanes(crc, data, words);
		data += 24 * words;
		len -= 24 * words;
	}
	for (; len >= 8; data += 8, len -= 8)
		crc = _mm_crc32_u64(crc, get_unaligned_le64(data));
	while (len--)
		crc = _mm_crc32_u8(crc, *data++);
	return crc;
}

static void use_instructions(void)
{
	static const u8 zeroes[8];

	__builtin_cpu_init();
	if (!__builtin_cpu_supports("sse4.2") || !__builtin_cpu_supports("pclmul"))
		return;
	skips[1] = 1;
	for (size_t n = 2; n < ARRAY_SIZE(skips); n++)
		skips[n] = crc_by_table(skips[n - 1], zeroes, sizeof(zeroes));
	best_crc = crc_by_instruction;
}
#else
static void use_instructions(void)
{
}
#endif

static void __attribute__((constructor)) crc32c_init(void)
{
	for (u32 octet = 0; octet < ARRAY_SIZE(octet_crcs); octet++) {
		u32 crc = octet;

		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1) * POLYNOMIAL;
		octet_crcs[octet] = crc;
	}
	use_instructions();
}

u32 crc32c(u32 crc, const void *data, size_t len)
{
	return best_crc(crc, data, len);
}
