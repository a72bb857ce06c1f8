/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Reads a fuzzer's input as a row of choices. Past its end, each is 0. */
#ifndef WEFT_FUZZ_INPUT_H
#define WEFT_FUZZ_INPUT_H

#include <linux/types.h>

struct input {
	const u8 *data;
	size_t left;
};

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static inline u8 take_u8(struct input *input)
{
	if (!input->left)
		return 0;
	input->left--;
	return *input->data++;
}

static inline u64 take_octets(struct input *input, u32 count)
{
	u64 value = 0;

	while (count--)
		value = value << 8 | take_u8(input);
	return value;
}

/* Most octets stand for a small number, so that most mutations leave a value plausible. */
static inline u64 take_number(struct input *input)
{
	u8 lead = take_u8(input);

	if (lead < 0xd0)
		return lead;
	if (lead < 0xe0)
		return (lead & 0xf) << 8 | take_u8(input);
	if (lead < 0xe8)
		return -(1ULL << (lead & 7));
	if (lead < 0xf0)
		return (1ULL << 32) - take_u8(input);
	return take_octets(input, 1 + (lead & 7));
}

#endif
