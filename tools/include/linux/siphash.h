/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef WEFT_TOOLS_SIPHASH_H
#define WEFT_TOOLS_SIPHASH_H

#include <linux/types.h>

struct siphash_key {
	u64 key[2];
};

#define siphash_key_t struct siphash_key

static inline u64 sip_rotate(u64 word, int bits)
{
	return word << bits | word >> (64 - bits);
}

static inline void sip_rounds(u64 v[4], int rounds)
{
	while (rounds--) {
		v[0] += v[1];
		v[2] += v[3];
		v[1] = sip_rotate(v[1], 13) ^ v[0];
		v[3] = sip_rotate(v[3], 16) ^ v[2];
		v[0] = sip_rotate(v[0], 32) + v[3];
		v[2] += v[1];
		v[1] = sip_rotate(v[1], 17) ^ v[2];
		v[3] = sip_rotate(v[3], 21) ^ v[0];
		v[2] = sip_rotate(v[2], 32);
	}
}

/* SipHash-2-4 of four octets, which make up the one and last block. */
static inline u64 siphash_1u32(u32 word, const siphash_key_t *key)
{
	u64 block = 4ULL << 56 | word;
	u64 v[4] = {
		key->key[0] ^ 0x736f6d6570736575ULL, key->key[1] ^ 0x646f72616e646f6dULL,
		key->key[0] ^ 0x6c7967656e657261ULL, key->key[1] ^ 0x7465646279746573ULL ^ block,
	};

	sip_rounds(v, 2);
	v[0] ^= block;
	v[2] ^= 0xff;
	sip_rounds(v, 4);
	return v[0] ^ v[1] ^ v[2] ^ v[3];
}

#endif
