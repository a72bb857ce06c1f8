// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Start-up over either lower layer, as pure functions from octets to values and back. */
#include <linux/errno.h>
#include <linux/minmax.h>
#include <linux/string.h>
#include <linux/unaligned.h>
#include <linux/weft/terminate.h>

#include "startup.h"

#define KEY_LEN			16
#define FLAGS_AT		16
#define REVISION_AT		17
#define LENGTH_AT		18
#define PRIVATE_LEN_MAX		(WEFT_STARTUP_MAX_LEN - WEFT_STARTUP_HEADER_LEN)

/* A control chunk's code follows its length. */
#define CODE_AT			2
#define CODE_ENHANCED		(WEFT_SESSION_ENHANCED_INITIATE - WEFT_SESSION_INITIATE)

#define FLAG_MARKERS		0x80
#define FLAG_CRC		0x40
#define FLAG_REJECT		0x20
#define FLAG_ENHANCED		0x10

/* The word that opens an enhanced frame's private data. */
#define WORD_LEN		4
#define WORD_PEER_TO_PEER	0x80000000
#define WORD_RTR_SEND		0x40000000
#define WORD_RTR_WRITE		0x00008000
#define WORD_RTR_READ		0x00004000
#define WORD_IRD_SHIFT		16
#define WORD_COUNT_MASK		0x3fff

#define EVERY_RTR		(WEFT_RTR_WRITE | WEFT_RTR_READ | WEFT_RTR_SEND)

static const char *startup_key(bool reply)
{
	return reply ? "MPA ID Rep Frame" : "MPA ID Req Frame";
}

static void parse_word(struct weft_startup *frame)
{
	u32 word = get_unaligned_be32(frame->private_data);

	frame->ird = word >> WORD_IRD_SHIFT & WORD_COUNT_MASK;
	frame->ord = word & WORD_COUNT_MASK;
	frame->peer_to_peer = word & WORD_PEER_TO_PEER;
	if (frame->peer_to_peer)
		frame->rtr = (word & WORD_RTR_SEND ? WEFT_RTR_SEND : 0) |
			     (word & WORD_RTR_WRITE ? WEFT_RTR_WRITE : 0) |
			     (word & WORD_RTR_READ ? WEFT_RTR_READ : 0);
	frame->private_data += WORD_LEN;
	frame->private_len -= WORD_LEN;
}

/* The header has been read into @frame, and @len octets have come behind it. */
static int parse_private_data(struct weft_startup *frame, u32 len)
{
	if (frame->private_len > PRIVATE_LEN_MAX ||
	    (frame->enhanced && frame->private_len < WORD_LEN))
		return -EPROTO;
	if (len < frame->private_len)
		return frame->private_len - len;

	if (frame->enhanced)
		parse_word(frame);
	return 0;
}

/*
 * Looks at the first @len octets of a stream. Returns how many more are needed,
 * which is 0 once @frame is complete, or -EPROTO as soon as they cannot be a frame.
 */
int weft_startup_parse(const u8 *data, u32 len, bool reply, struct weft_startup *frame)
{
	if (memcmp(data, startup_key(reply), min_t(u32, len, KEY_LEN)))
		return -EPROTO;
	if (len < WEFT_STARTUP_HEADER_LEN)
		return WEFT_STARTUP_HEADER_LEN - len;

	*frame = (struct weft_startup) {
		.reply = reply,
		.markers = data[FLAGS_AT] & FLAG_MARKERS,
		.crc = data[FLAGS_AT] & FLAG_CRC,
		.reject = reply && data[FLAGS_AT] & FLAG_REJECT,
		.revision = data[REVISION_AT],
		.enhanced = data[REVISION_AT] == 2 && data[FLAGS_AT] & FLAG_ENHANCED,
		.private_len = get_unaligned_be16(data + LENGTH_AT),
		.private_data = data + WEFT_STARTUP_HEADER_LEN,
	};
	if (frame->revision < 1 || frame->revision > 2)
		return -EPROTO;
	return parse_private_data(frame, len - WEFT_STARTUP_HEADER_LEN);
}

/* The same for SCTP, where the enhanced codes stand for revision 2. */
int weft_control_parse(const u8 *data, u32 len, bool reply, struct weft_startup *frame)
{
	u16 code;

	if (len < WEFT_SESSION_HEADER_LEN)
		return WEFT_SESSION_HEADER_LEN - len;
	code = get_unaligned_be16(data + CODE_AT);
	if (!(reply ? weft_session_code_is_reply(code) : weft_session_code_is_request(code)))
		return -EPROTO;

	*frame = (struct weft_startup) {
		.reply = reply,
		.reject = code == WEFT_SESSION_REJECT || code == WEFT_SESSION_ENHANCED_REJECT,
		.enhanced = code >= WEFT_SESSION_ENHANCED_INITIATE,
		.private_len = get_unaligned_be16(data),
		.private_data = data + WEFT_SESSION_HEADER_LEN,
	};
	/* RFC 6581 section 7 does not say that a Reject has the word. */
	if (frame->reject && frame->private_len < WORD_LEN)
		frame->enhanced = false;
	frame->revision = frame->enhanced ? 2 : 1;
	return parse_private_data(frame, len - WEFT_SESSION_HEADER_LEN);
}

static u32 build_word(const struct weft_startup *frame)
{
	return (frame->peer_to_peer ? WORD_PEER_TO_PEER : 0) |
	       (frame->rtr & WEFT_RTR_SEND ? WORD_RTR_SEND : 0) |
	       (frame->rtr & WEFT_RTR_WRITE ? WORD_RTR_WRITE : 0) |
	       (frame->rtr & WEFT_RTR_READ ? WORD_RTR_READ : 0) |
	       frame->ird << WORD_IRD_SHIFT | frame->ord;
}

/* Returns its length. */
static u32 build_private_data(const struct weft_startup *frame, u8 *data)
{
	u32 len = 0;

	if (frame->enhanced) {
		put_unaligned_be32(build_word(frame), data);
		len = WORD_LEN;
	}
	if (frame->private_len)
		memcpy(data + len, frame->private_data, frame->private_len);
	return len + frame->private_len;
}

/* These two return the frame's length. */
u32 weft_startup_build(const struct weft_startup *frame, u8 *data)
{
	u32 len = build_private_data(frame, data + WEFT_STARTUP_HEADER_LEN);

	memcpy(data, startup_key(frame->reply), KEY_LEN);
	data[FLAGS_AT] = (frame->markers ? FLAG_MARKERS : 0) | (frame->crc ? FLAG_CRC : 0) |
			 (frame->reject ? FLAG_REJECT : 0) | (frame->enhanced ? FLAG_ENHANCED : 0);
	data[REVISION_AT] = frame->revision;
	put_unaligned_be16(len, data + LENGTH_AT);
	return WEFT_STARTUP_HEADER_LEN + len;
}

u32 weft_control_build(const struct weft_startup *frame, u8 *data)
{
	u32 len = build_private_data(frame, data + WEFT_SESSION_HEADER_LEN);
	u16 code = WEFT_SESSION_INITIATE;

	if (frame->reply)
		code = frame->reject ? WEFT_SESSION_REJECT : WEFT_SESSION_ACCEPT;
	put_unaligned_be16(len, data);
	put_unaligned_be16(code + (frame->enhanced ? CODE_ENHANCED : 0), data + CODE_AT);
	return WEFT_SESSION_HEADER_LEN + len;
}

static bool offers_rtr(const struct weft_offer *offer)
{
	return offer->settings.revision == 2 && offer->settings.peer_to_peer;
}

/* Some responders take only a Read as the RTR, so even a consumer with ORD 0 asks for one. */
void weft_startup_request(const struct weft_offer *offer, struct weft_startup *request)
{
	*request = (struct weft_startup) {
		.markers = offer->settings.markers,
		.crc = offer->settings.crc,
		.revision = offer->settings.revision,
		.enhanced = offer->settings.revision == 2,
		.peer_to_peer = offers_rtr(offer),
		.rtr = offers_rtr(offer) ? EVERY_RTR : 0,
		.ird = offer->ird,
		.ord = offer->ord ?: offers_rtr(offer),
	};
}

/* enum weft_rtr is in order of preference: a Write needs no answer and no MSN. */
static u8 pick_rtr(u8 kinds)
{
	return kinds & -kinds;
}

/* Both roles serve as many Reads as the peer will issue, and issue no more than it serves. */
static void agree(const struct weft_offer *offer, const struct weft_startup *peer,
		  struct weft_mpa_terms *terms)
{
	*terms = (struct weft_mpa_terms) {
		.flags = (offer->settings.crc || peer->crc ? WEFT_MPA_CRC : 0) |
			 (offer->settings.markers ? WEFT_MPA_RX_MARKERS : 0) |
			 (peer->markers ? WEFT_MPA_TX_MARKERS : 0),
		.rtr = pick_rtr(peer->rtr),
		.ird = offer->ird,
		.ord = offer->ord,
	};
	if (!peer->enhanced)
		return;
	if (peer->ord != WEFT_NOT_NEGOTIATED)
		terms->ird = clamp_t(u16, peer->ord, offer->ird, WEFT_MAX_READS);
	if (peer->ird != WEFT_NOT_NEGOTIATED)
		terms->ord = min_t(u16, peer->ird, offer->ord);
}

void weft_startup_answer(const struct weft_offer *offer, const struct weft_startup *request,
			 struct weft_startup *reply, struct weft_mpa_terms *terms)
{
	agree(offer, request, terms);
	terms->flags |= WEFT_MPA_RESPONDER;
	if (request->peer_to_peer && !terms->rtr)
		terms->rtr = pick_rtr(EVERY_RTR);
	if (terms->rtr == WEFT_RTR_READ && !terms->ird)
		terms->ird = 1;

	*reply = (struct weft_startup) {
		.reply = true,
		.markers = offer->settings.markers,
		.crc = terms->flags & WEFT_MPA_CRC,
		.revision = request->revision,
		.enhanced = request->enhanced,
		.peer_to_peer = request->peer_to_peer,
		.rtr = terms->rtr,
		.ird = request->ord == WEFT_NOT_NEGOTIATED ? WEFT_NOT_NEGOTIATED : terms->ird,
		.ord = request->ird == WEFT_NOT_NEGOTIATED ? WEFT_NOT_NEGOTIATED : terms->ord,
	};
}

/* For a Reply that accepts. If we cannot go on, terms->error has the code to send. */
void weft_startup_conclude(const struct weft_offer *offer, const struct weft_startup *reply,
			   struct weft_mpa_terms *terms)
{
	u16 error = 0;

	agree(offer, reply, terms);
	if (reply->ord != WEFT_NOT_NEGOTIATED && reply->ord > terms->ird)
		error = WEFT_TERM_INSUFFICIENT_IRD;
	else if (reply->peer_to_peer && (!terms->rtr || !offers_rtr(offer)))
		error = WEFT_TERM_NO_MATCHING_RTR;
	else if (reply->private_len > WEFT_PRIVATE_DATA_MAX)
		error = WEFT_TERM_STARTUP_LOCAL;
	terms->error = error & WEFT_TERM_CODE;
}
