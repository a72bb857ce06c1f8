// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Start-up frames, cut anywhere, and the terms that any offer makes of them. */
#include "fuzz.h"
#include "startup.h"

static void check_terms(const struct weft_offer *offer, const struct weft_mpa_terms *terms)
{
	must(terms->ird >= offer->ird && terms->ird <= WEFT_MAX_READS && terms->ord <= offer->ord);
	must(!terms->rtr || is_power_of_2(terms->rtr));
	must(!offer->settings.crc || terms->flags & WEFT_MPA_CRC);
}

static int parse(bool sctp, const u8 *data, u32 len, bool reply, struct weft_startup *frame)
{
	return (sctp ? weft_control_parse : weft_startup_parse)(data, len, reply, frame);
}

static u32 build(bool sctp, const struct weft_startup *frame, u8 *data)
{
	return (sctp ? weft_control_build : weft_startup_build)(frame, data);
}

/* Building drops the bits that mean nothing, so a second round must change no more. */
static void check_round_trip(bool sctp, const struct weft_startup *frame)
{
	u8 first[WEFT_STARTUP_MAX_LEN], second[WEFT_STARTUP_MAX_LEN];
	u32 len = build(sctp, frame, first);
	struct weft_startup again;

	must_equal(parse(sctp, first, len, frame->reply, &again), 0);
	must_equal(again.private_len, frame->private_len);
	must_equal(build(sctp, &again, second), len);
	must(!memcmp(first, second, len));
}

static void negotiate(const struct weft_offer *offer, const struct weft_startup *frame,
		      struct weft_mpa_terms *terms)
{
	struct weft_startup reply;

	check_round_trip(offer->settings.transport, frame);
	if (frame->reply) {
		weft_startup_conclude(offer, frame, terms);
	} else {
		weft_startup_answer(offer, frame, &reply, terms);
		check_round_trip(offer->settings.transport, &reply);
		must(reply.enhanced == frame->enhanced && !terms->error);
	}
	check_terms(offer, terms);
	must(!frame->enhanced || terms->ord <= frame->ird);
}

/* As the driver does, it reads no more than the parser asks for. */
static void receive(const u8 *stream, const struct weft_offer *offer, bool reply, u32 piece,
		    struct weft_mpa_terms *terms)
{
	u32 len = 0;
	int missing;

	do {
		u8 *copy = malloc(len + 1);
		struct weft_startup frame;

		memcpy(copy + 1, stream, len);
		missing = parse(offer->settings.transport, copy + 1, len, reply, &frame);
		if (!missing)
			negotiate(offer, &frame, terms);
		free(copy);
		must(missing == -EPROTO || (missing >= 0 && len + missing <= WEFT_STARTUP_MAX_LEN));
		len += min_t(u32, missing, piece);
	} while (missing > 0);
}

/* Leaves @terms alone unless the frame is valid. */
void shake_hands(struct input *input, bool sctp, struct weft_mpa_terms *terms)
{
	u8 stream[WEFT_STARTUP_MAX_LEN] = {};
	u8 choice = take_u8(input);
	struct weft_offer offer = {
		.settings = { choice & 1, choice >> 1 & 1, 1 + (choice >> 2 & 1), choice >> 3 & 1 },
	};
	u32 at, end;

	offer.settings.transport = sctp ? WEFT_TRANSPORT_SCTP : WEFT_TRANSPORT_TCP;
	offer.ird = take_u8(input) % (WEFT_MAX_READS + 1);
	offer.ord = take_u8(input) % (WEFT_MAX_READS + 1);

	/* The input is laid over the right key, which no search would find soon. */
	if (!sctp)
		memcpy(stream, choice & 0x10 ? "MPA ID Rep Frame" : "MPA ID Req Frame", 16);
	at = min_t(u8, take_u8(input), 16);
	end = min_t(u64, sizeof(stream), at + (u16)take_number(input));
	while (at < end)
		stream[at++] ^= take_u8(input);
	receive(stream, &offer, choice & 0x10, 1 << (choice >> 5), terms);
}
