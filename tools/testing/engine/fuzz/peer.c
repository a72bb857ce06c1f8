// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A hostile peer. Random octets would seldom get past the CRC, so it can also
 * frame what it sends, number it properly, and send back what the engine sent.
 */
#include "fuzz.h"

#define UNTAGGED_LEN	18

static bool is_untagged(const struct ulpdu *ulpdu)
{
	return ulpdu->len >= UNTAGGED_LEN && !(ulpdu->data[0] & 0x80);
}

/* All that the engine sends must be well framed, and a Terminate must be the last of it. */
void peer_take_burst(struct end *end, const struct weng_burst *burst)
{
	static struct ulpdu dropped;

	for (u32 at = 0; at < burst->length;) {
		struct ulpdu *ulpdu = end->nr_echoes == ECHOES ? &dropped :
				      &end->echoes[(end->first_echo + end->nr_echoes++) % ECHOES];

		must(!end->terminated);
		if (end->qp->session)
			at += unwrap_chunk(burst->buffer + at, ulpdu);
		else
			at += codec_unframe(&end->from_engine, burst->buffer + at,
					    burst->length - at, ulpdu->data, &ulpdu->len);
		must(ulpdu->len >= 14);
		end->terminated = ulpdu->data[1] == 0x47;
	}
}

static void frame(struct end *end, const struct ulpdu *ulpdu)
{
	if (end->qp->session)
		queue_chunk(end, WENG_PPID_SEGMENT, ulpdu->data, ulpdu->len);
	else if (end->stream_len + 2 * ulpdu->len + 16 <= STREAM_MAX)
		end->stream_len += codec_frame(&end->to_engine, ulpdu->data, ulpdu->len,
					       end->stream + end->stream_len);
}

static void number(struct end *end, struct ulpdu *ulpdu)
{
	u32 queue = get_unaligned_be32(ulpdu->data + 6);

	if (!is_untagged(ulpdu) || queue >= DDP_QUEUES)
		return;
	put_unaligned_be32(end->msn[queue] + 1, ulpdu->data + 10);
	end->msn[queue] += !!(ulpdu->data[0] & 0x40);
}

static void append(struct ulpdu *ulpdu, u64 value, u32 octets)
{
	while (octets--)
		ulpdu->data[ulpdu->len++] = value >> 8 * octets;
}

static void append_target(struct fuzz *fuzz, struct ulpdu *ulpdu)
{
	u32 stag = take_stag(fuzz);

	append(ulpdu, stag, 4);
	append(ulpdu, take_address(fuzz, stag), 8);
}

/* A length to go with the STag and TO that were appended last. */
static u32 take_target_length(struct fuzz *fuzz, const struct ulpdu *ulpdu)
{
	const u8 *target = ulpdu->data + ulpdu->len - 12;

	return take_length(fuzz, get_unaligned_be32(target), get_unaligned_be64(target + 4));
}

static void append_untagged_header(struct fuzz *fuzz, struct ulpdu *ulpdu, u8 opcode)
{
	static const u8 queues[16] = { [1] = 1, [7] = 2, [10] = 1, [11] = 3 };

	append(ulpdu, opcode == 4 || opcode == 6 ? take_stag(fuzz) : 0, 4);
	append(ulpdu, queues[opcode], 4);
	append(ulpdu, 0, 4);
	append(ulpdu, opcode >= 3 && opcode <= 6 ? take_number(&fuzz->input) : 0, 4);
}

static void append_body(struct fuzz *fuzz, struct ulpdu *ulpdu, u8 opcode)
{
	struct input *input = &fuzz->input;
	u32 len;

	switch (opcode) {
	case RDMAP_READ_REQUEST:
		append_target(fuzz, ulpdu);
		append(ulpdu, 0, 4);
		append_target(fuzz, ulpdu);
		put_unaligned_be32(take_target_length(fuzz, ulpdu), ulpdu->data + ulpdu->len - 16);
		break;
	case RDMAP_ATOMIC_REQUEST:
		append(ulpdu, (u64)(take_u8(input) & 3) << 32, 8);
		append_target(fuzz, ulpdu);
		for (u32 i = 0; i < 4; i++)
			append(ulpdu, take_number(input), 8);
		break;
	case RDMAP_ATOMIC_RESPONSE:
		append(ulpdu, take_number(input), 4);
		fallthrough;
	case RDMAP_IMMEDIATE ... RDMAP_IMMEDIATE_SE:
		append(ulpdu, take_number(input), 8);
		break;
	default:
		len = is_untagged(ulpdu) ? take_number(input) : take_target_length(fuzz, ulpdu);
		len %= sizeof(ulpdu->data) - UNTAGGED_LEN;
		memset(ulpdu->data + ulpdu->len, 0xa5, len);
		ulpdu->len += len;
	}
}

static void alter(struct fuzz *fuzz, struct ulpdu *ulpdu)
{
	u8 at = take_u8(&fuzz->input), value = take_u8(&fuzz->input);

	if (at & 0x80)
		ulpdu->len -= min_t(u32, value, ulpdu->len);
	else if (at < ulpdu->len)
		ulpdu->data[at] ^= value;
}

/* A segment of the right shape for its opcode, with any keys and numbers. */
void send_segment(struct fuzz *fuzz)
{
	u8 choice = take_u8(&fuzz->input), opcode = choice & 0xf;
	bool tagged = opcode == RDMAP_WRITE || opcode == RDMAP_READ_RESPONSE;
	static struct ulpdu ulpdu;

	ulpdu.len = 0;
	append(&ulpdu, (tagged ? 0x81 : 0x01) | (choice & 0x10 ? 0 : 0x40), 1);
	append(&ulpdu, 0x40 | opcode, 1);
	if (tagged)
		append_target(fuzz, &ulpdu);
	else
		append_untagged_header(fuzz, &ulpdu, opcode);
	append_body(fuzz, &ulpdu, opcode);
	number(fuzz->end, &ulpdu);
	if (choice >= 0xe0)
		alter(fuzz, &ulpdu);
	frame(fuzz->end, &ulpdu);
}

void send_ulpdu(struct fuzz *fuzz)
{
	static struct ulpdu ulpdu;

	ulpdu.len = 0;
	for (u32 len = take_u8(&fuzz->input) % 128; len--;)
		append(&ulpdu, take_u8(&fuzz->input), 1);
	frame(fuzz->end, &ulpdu);
}

void send_octets(struct fuzz *fuzz)
{
	struct end *end = fuzz->end;

	for (u32 len = take_u8(&fuzz->input) % 128; len-- && end->stream_len < STREAM_MAX;) {
		end->stream[end->stream_len++] = take_u8(&fuzz->input);
		end->to_engine.position++;
	}
}

void damage_stream(struct fuzz *fuzz)
{
	u64 at = take_number(&fuzz->input);

	if (at < fuzz->end->stream_len)
		fuzz->end->stream[at] ^= take_u8(&fuzz->input);
}

static struct ulpdu *next_echo(struct end *end)
{
	if (!end->nr_echoes)
		return NULL;
	end->nr_echoes--;
	return &end->echoes[end->first_echo++ % ECHOES];
}

static void echo(struct fuzz *fuzz, bool altered)
{
	struct ulpdu *ulpdu = next_echo(fuzz->end);

	if (!ulpdu)
		return;
	number(fuzz->end, ulpdu);
	if (altered)
		alter(fuzz, ulpdu);
	frame(fuzz->end, ulpdu);
}

/* The engine then serves its own Reads, and so gets the Responses that it awaits. */
void send_echo(struct fuzz *fuzz)
{
	echo(fuzz, false);
}

void send_altered_echo(struct fuzz *fuzz)
{
	echo(fuzz, true);
}

void loop_back(struct fuzz *fuzz)
{
	take_turn(fuzz);
	take_completions(fuzz);
	while (fuzz->end->nr_echoes)
		send_echo(fuzz);
	if (fuzz->sctp)
		offer_all_chunks(fuzz);
	else
		offer_input(fuzz);
}

/* Complains of a segment that the engine did send. */
void send_terminate(struct fuzz *fuzz)
{
	const struct ulpdu *refused = next_echo(fuzz->end);
	static struct ulpdu ulpdu;

	if (!refused)
		return;
	ulpdu.len = codec_hex(ulpdu.data, "4147 00000000 00000002 00000001 00000000");
	append(&ulpdu, take_octets(&fuzz->input, 3) << 8 ^ 0xc000, 4);
	append(&ulpdu, refused->len, 2);
	for (u32 i = 0; i < min_t(u32, refused->len, UNTAGGED_LEN); i++)
		append(&ulpdu, refused->data[i], 1);
	alter(fuzz, &ulpdu);
	frame(fuzz->end, &ulpdu);
}
