// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* MPA start-up frames, and what two of them agree. */
#include "codec.h"
#include "host.h"
#include "startup.h"

#define REQ		"4d504120 49442052 65712046 72616d65"
#define REP		"4d504120 49442052 65702046 72616d65"
#define EVERY_RTR	(WEFT_RTR_WRITE | WEFT_RTR_READ | WEFT_RTR_SEND)

#define V1		.crc = true, .revision = 1
#define V2		.crc = true, .revision = 2, .enhanced = true
#define P2P		V2, .peer_to_peer = true
#define SAYS(text)	.private_len = 2, .private_data = (const u8 *)text

struct frame_vector {
	const char *name;
	const char *hex;
	struct weft_startup frame;
};

static const struct frame_vector frames[] = {
	{ "revision 1", REQ "40010000", { V1 } },
	{ "markers and private data", REQ "c0010002 6869", { V1, .markers = true, SAYS("hi") } },
	{ "no CRC", REQ "00010000", { .revision = 1 } },
	{ "accept", REP "40010000", { V1, .reply = true } },
	{ "reject", REP "60010002 6e6f", { V1, .reply = true, .reject = true, SAYS("no") } },
	{ "enhanced", REQ "50020004 00100008", { V2, .ird = 16, .ord = 8 } },
	{ "enhanced accept", REP "50020004 00080010", { V2, .reply = true, .ird = 8, .ord = 16 } },
	{ "every RTR", REQ "50020006 c010c008 6869",
	  { P2P, .rtr = EVERY_RTR, .ird = 16, .ord = 8, SAYS("hi") } },
	{ "Send RTR", REP "50020004 c0080010",
	  { P2P, .reply = true, .rtr = WEFT_RTR_SEND, .ird = 8, .ord = 16 } },
	{ "Write RTR", REP "50020004 80088010",
	  { P2P, .reply = true, .rtr = WEFT_RTR_WRITE, .ird = 8, .ord = 16 } },
	{ "Read RTR", REP "50020004 80084010",
	  { P2P, .reply = true, .rtr = WEFT_RTR_READ, .ird = 8, .ord = 16 } },
	{ "open ORD", REQ "50020004 00043fff", { V2, .ird = 4, .ord = 0x3fff } },
	{ "open IRD", REP "50020004 3fff0004", { V2, .reply = true, .ird = 0x3fff, .ord = 4 } },
	{ "enhanced reject", REP "70020004 00080020",
	  { V2, .reply = true, .reject = true, .ird = 8, .ord = 32 } },
	{ "revision 2 without S", REQ "40020000", { .crc = true, .revision = 2 } },
};

KUNIT_ARRAY_PARAM_DESC(frames, frames, name);

static const struct frame_vector odd_frames[] = {
	{ "reserved flags", REQ "4f010000", { V1 } },
	{ "R in a Request", REQ "60010000", { V1 } },
	{ "S in revision 1", REQ "50010002 6869", { V1, SAYS("hi") } },
	{ "RTR kinds without A", REQ "50020004 4010c008", { V2, .ird = 16, .ord = 8 } },
};

KUNIT_ARRAY_PARAM_DESC(odd_frames, odd_frames, name);

static void expect_frame(struct kunit *test, const struct weft_startup *got,
			 const struct weft_startup *wanted)
{
	KUNIT_EXPECT_EQ(test, got->reply, wanted->reply);
	KUNIT_EXPECT_EQ(test, got->markers, wanted->markers);
	KUNIT_EXPECT_EQ(test, got->crc, wanted->crc);
	KUNIT_EXPECT_EQ(test, got->reject, wanted->reject);
	KUNIT_EXPECT_EQ(test, got->revision, wanted->revision);
	KUNIT_EXPECT_EQ(test, got->enhanced, wanted->enhanced);
	KUNIT_EXPECT_EQ(test, got->peer_to_peer, wanted->peer_to_peer);
	KUNIT_EXPECT_EQ(test, got->rtr, wanted->rtr);
	KUNIT_EXPECT_EQ(test, got->ird, wanted->ird);
	KUNIT_EXPECT_EQ(test, got->ord, wanted->ord);
	KUNIT_ASSERT_EQ(test, got->private_len, wanted->private_len);
	if (wanted->private_len)
		KUNIT_EXPECT_MEMEQ(test, got->private_data, wanted->private_data, got->private_len);
}

/* The parser must never ask for an octet that belongs to the first FPDU. */
static void expect_parsed(struct kunit *test, const u8 *data, u32 len,
			  const struct weft_startup *wanted)
{
	struct weft_startup frame;

	for (u32 cut = 0; cut < len; cut++) {
		u8 *part = kmalloc(cut + 1, GFP_KERNEL);
		int missing;

		must(part);
		memcpy(part + 1, data, cut);
		missing = weft_startup_parse(part + 1, cut, wanted->reply, &frame);
		kfree(part);
		KUNIT_ASSERT_TRUE(test, missing > 0 && missing <= len - cut);
	}
	KUNIT_ASSERT_EQ(test, weft_startup_parse(data, len, wanted->reply, &frame), 0);
	expect_frame(test, &frame, wanted);
}

static void expect_built(struct kunit *test, const struct weft_startup *frame, const char *hex)
{
	u8 built[32], wanted[32];
	u32 len = codec_hex(wanted, hex);

	KUNIT_ASSERT_EQ(test, weft_startup_build(frame, built), len);
	KUNIT_EXPECT_MEMEQ(test, built, wanted, len);
}

/* Rows: MPA-14, MPA-18, V2-1, V2-9 */
static void builds_frames(struct kunit *test)
{
	const struct frame_vector *vector = test->param_value;

	expect_built(test, &vector->frame, vector->hex);
}

/* Rows: MPA-14, MPA-16, V2-1 */
static void parses_frames_cut_anywhere(struct kunit *test)
{
	const struct frame_vector *vector = test->param_value;
	u8 data[32];

	expect_parsed(test, data, codec_hex(data, vector->hex), &vector->frame);
}

/* Rows: MPA-14, V2-1, V2-8, PEER-2 */
static void ignores_meaningless_bits(struct kunit *test)
{
	parses_frames_cut_anywhere(test);
}

/* Rows: MPA-16, V2-1 */
static void carries_the_most_private_data(struct kunit *test)
{
	struct weft_startup plain = { V1, .private_len = 512 };
	struct weft_startup enhanced = { V2, .private_len = 508 };
	static u8 private[512], data[532];

	codec_pattern(private, sizeof(private));
	plain.private_data = private;
	enhanced.private_data = private;
	KUNIT_ASSERT_EQ(test, weft_startup_build(&plain, data), sizeof(data));
	expect_parsed(test, data, sizeof(data), &plain);
	KUNIT_ASSERT_EQ(test, weft_startup_build(&enhanced, data), sizeof(data));
	expect_parsed(test, data, sizeof(data), &enhanced);
}

static const struct frame_vector bad_frames[] = {
	{ "513 octets of private data", REQ "40010201" },
	{ "65535 octets of private data", REQ "4001ffff" },
	{ "S with 2 octets", REQ "50020002" },
	{ "revision 0", REQ "40000000" },
	{ "revision 3", REQ "40030000" },
	{ "a Reply for a Request", REP "40010000" },
	{ "a Request for a Reply", REQ "40010000", { .reply = true } },
	{ "another protocol's first octet", "43" },
	{ "the key's last octet", "4d504120 49442052 65712046 72616d45" },
};

KUNIT_ARRAY_PARAM_DESC(bad_frames, bad_frames, name);

/* Rows: MPA-15, V2-1 */
static void refuses_bad_frames_at_once(struct kunit *test)
{
	const struct frame_vector *vector = test->param_value;
	struct weft_startup frame;
	u8 data[32];
	u32 len = codec_hex(data, vector->hex);

	KUNIT_EXPECT_EQ(test, weft_startup_parse(data, len, vector->frame.reply, &frame), -EPROTO);
}

static struct kunit_case frame_cases[] = {
	KUNIT_CASE_PARAM(builds_frames, frames_gen_params),
	KUNIT_CASE_PARAM(parses_frames_cut_anywhere, frames_gen_params),
	KUNIT_CASE_PARAM(ignores_meaningless_bits, odd_frames_gen_params),
	KUNIT_CASE(carries_the_most_private_data),
	KUNIT_CASE_PARAM(refuses_bad_frames_at_once, bad_frames_gen_params),
	{}
};

static struct kunit_suite frame_suite = { .name = "weft_startup", .test_cases = frame_cases };

kunit_test_suite(frame_suite);

#define DEFAULTS	{ .crc = 1, .revision = 2, .peer_to_peer = 1 }
#define CLIENT_SERVER	{ .crc = 1, .revision = 2 }
#define INITIATOR	WEFT_MPA_CRC
#define RESPONDER	(WEFT_MPA_CRC | WEFT_MPA_RESPONDER)

/* Offers are settings, IRD and ORD; terms are flags, RTR, IRD, ORD and the error. */
struct exchange {
	const char *name;
	struct weft_offer offer;
	const char *request;
	const char *reply;
	struct weft_mpa_terms terms;
};

static const struct exchange answers[] = {
	{ "revision 1", { DEFAULTS, 5, 6 }, REQ "40010000", REP "40010000",
	  { RESPONDER, 0, 5, 6 } },
	{ "no S", { DEFAULTS, 5, 6 }, REQ "40020000", REP "40020000", { RESPONDER, 0, 5, 6 } },
	{ "reserved flags", { DEFAULTS }, REQ "6f010000", REP "40010000", { RESPONDER } },
	{ "equal limits", { DEFAULTS, 8, 16 }, REQ "50020004 00100008", REP "50020004 00080010",
	  { RESPONDER, 0, 8, 16 } },
	{ "IRD raised, ORD lowered", { DEFAULTS, 0, 128 }, REQ "50020004 00100008",
	  REP "50020004 00080010", { RESPONDER, 0, 8, 16 } },
	{ "IRD at the limit", { DEFAULTS, 1, 1 }, REQ "50020004 01010101", REP "50020004 00800001",
	  { RESPONDER, 0, 128, 1 } },
	{ "open ORD", { DEFAULTS, 7, 9 }, REQ "50020004 00043fff", REP "50020004 3fff0004",
	  { RESPONDER, 0, 7, 4 } },
	{ "open IRD", { DEFAULTS, 2, 9 }, REQ "50020004 3fff0004", REP "50020004 00043fff",
	  { RESPONDER, 0, 4, 9 } },
	{ "every RTR", { DEFAULTS, 8, 16 }, REQ "50020006 c010c008 6869", REP "50020004 80088010",
	  { RESPONDER, WEFT_RTR_WRITE, 8, 16 } },
	{ "only Read", { DEFAULTS, 8, 16 }, REQ "50020004 80104008", REP "50020004 80084010",
	  { RESPONDER, WEFT_RTR_READ, 8, 16 } },
	{ "only Send", { CLIENT_SERVER, 8, 16 }, REQ "50020004 c0100008", REP "50020004 c0080010",
	  { RESPONDER, WEFT_RTR_SEND, 8, 16 } },
	{ "no RTR kind", { DEFAULTS, 8, 16 }, REQ "50020004 80100008", REP "50020004 80088010",
	  { RESPONDER, WEFT_RTR_WRITE, 8, 16 } },
	{ "Read with ORD 0", { DEFAULTS }, REQ "50020004 80004000", REP "50020004 80014000",
	  { RESPONDER, WEFT_RTR_READ, 1, 0 } },
	{ "kinds without A", { DEFAULTS }, REQ "50020004 4000c000", REP "50020004 00000000",
	  { RESPONDER } },
};

KUNIT_ARRAY_PARAM_DESC(answers, answers, name);

static const struct exchange conclusions[] = {
	{ "revision 1", { { .crc = 1, .revision = 1, .peer_to_peer = 1 }, 5, 6 }, REQ "40010000",
	  REP "40010000", { INITIATOR, 0, 5, 6 } },
	{ "client-server", { CLIENT_SERVER, 16, 8 }, REQ "50020004 00100008",
	  REP "50020004 00080010", { INITIATOR, 0, 16, 8 } },
	{ "a Reply in revision 1", { DEFAULTS, 16, 8 }, REQ "50020004 c010c008", REP "40010000",
	  { INITIATOR, 0, 16, 8 } },
	{ "CRC refused", { CLIENT_SERVER }, REQ "50020004 00000000", REP "10020004 00000000",
	  { INITIATOR } },
	{ "ORD lowered, IRD raised", { CLIENT_SERVER, 16, 8 }, REQ "50020004 00100008",
	  REP "50020004 00030080", { INITIATOR, 0, 128, 3 } },
	{ "open limits", { CLIENT_SERVER, 16, 8 }, REQ "50020004 00100008",
	  REP "50020004 3fff3fff", { INITIATOR, 0, 16, 8 } },
	{ "Send RTR", { DEFAULTS, 16, 8 }, REQ "50020004 c010c008", REP "50020004 c0080010",
	  { INITIATOR, WEFT_RTR_SEND, 16, 8 } },
	{ "several RTR kinds", { DEFAULTS, 16, 8 }, REQ "50020004 c010c008",
	  REP "50020004 c008c010", { INITIATOR, WEFT_RTR_WRITE, 16, 8 } },
	{ "Read RTR with ORD 0", { DEFAULTS }, REQ "50020004 c000c001", REP "50020004 80014000",
	  { INITIATOR, WEFT_RTR_READ } },
	{ "too little IRD", { CLIENT_SERVER, 16, 8 }, REQ "50020004 00100008",
	  REP "50020004 00080081", { INITIATOR, 0, 128, 8, 0x06 } },
	{ "no RTR kind", { DEFAULTS, 16, 8 }, REQ "50020004 c010c008", REP "50020004 80080010",
	  { INITIATOR, 0, 16, 8, 0x07 } },
	{ "A unasked", { CLIENT_SERVER, 16, 8 }, REQ "50020004 00100008", REP "50020004 80088010",
	  { INITIATOR, WEFT_RTR_WRITE, 16, 8, 0x07 } },
};

KUNIT_ARRAY_PARAM_DESC(conclusions, conclusions, name);

/* Private data is not kept. */
static struct weft_startup parse_hex(const char *hex, bool reply)
{
	struct weft_startup frame;
	u8 data[32];

	must_equal(weft_startup_parse(data, codec_hex(data, hex), reply, &frame), 0);
	frame.private_data = NULL;
	return frame;
}

/* Rows: MPA-14, V2-2, V2-4, V2-7, V2-8, V2-9, V2-11, PEER-2, PEER-7 */
static void answers_requests(struct kunit *test)
{
	const struct exchange *exchange = test->param_value;
	struct weft_startup request = parse_hex(exchange->request, false), reply;
	struct weft_mpa_terms terms;

	weft_startup_answer(&exchange->offer, &request, &reply, &terms);
	expect_built(test, &reply, exchange->reply);
	KUNIT_EXPECT_MEMEQ(test, &terms, &exchange->terms, sizeof(terms));
}

/* Rows: MPA-3, V2-2, V2-3, V2-5, V2-7, V2-8, V2-9, V2-10, PEER-11 */
static void requests_and_concludes(struct kunit *test)
{
	const struct exchange *exchange = test->param_value;
	struct weft_startup request, reply = parse_hex(exchange->reply, true);
	struct weft_mpa_terms terms;

	weft_startup_request(&exchange->offer, &request);
	expect_built(test, &request, exchange->request);
	weft_startup_conclude(&exchange->offer, &reply, &terms);
	KUNIT_EXPECT_MEMEQ(test, &terms, &exchange->terms, sizeof(terms));
}

/* Rows: MPA-16, V2-12 */
static void fails_on_private_data_that_linux_cannot_carry(struct kunit *test)
{
	struct weft_startup reply = { V2, .reply = true, .private_len = 255 };
	const struct weft_offer offer = { CLIENT_SERVER };
	struct weft_mpa_terms terms;

	weft_startup_conclude(&offer, &reply, &terms);
	KUNIT_EXPECT_EQ(test, terms.error, 0);
	reply.private_len++;
	weft_startup_conclude(&offer, &reply, &terms);
	KUNIT_EXPECT_EQ(test, terms.error, 0x05);
}

static struct weft_offer nth_offer(u32 n)
{
	static const u8 limits[] = { 0, 3, 128 };

	return (struct weft_offer) {
		.settings = { n & 1, n >> 1 & 1, 1 + (n >> 2 & 1), n >> 3 & 1 },
		.ird = limits[n / 16 % 3],
		.ord = limits[n / 48],
	};
}

#define NR_OFFERS	(16 * 3 * 3)

static u8 flags_between(const struct weft_offer *ours, const struct weft_offer *theirs)
{
	return (ours->settings.crc | theirs->settings.crc) * WEFT_MPA_CRC |
	       ours->settings.markers * WEFT_MPA_RX_MARKERS |
	       theirs->settings.markers * WEFT_MPA_TX_MARKERS;
}

static void cross_the_wire(struct weft_startup *frame)
{
	u8 data[32];
	u32 len = weft_startup_build(frame, data);

	must_equal(weft_startup_parse(data, len, frame->reply, frame), 0);
}

/* Rows: MPA-3, MPA-4, V2-4, V2-5 */
static void any_two_offers_agree(struct kunit *test)
{
	for (u32 n = 0; n < NR_OFFERS * NR_OFFERS; n++) {
		struct weft_offer client = nth_offer(n / NR_OFFERS);
		struct weft_offer server = nth_offer(n % NR_OFFERS);
		struct weft_mpa_terms active, passive;
		struct weft_startup request, reply;

		weft_startup_request(&client, &request);
		cross_the_wire(&request);
		weft_startup_answer(&server, &request, &reply, &passive);
		cross_the_wire(&reply);
		weft_startup_conclude(&client, &reply, &active);

		must_equal(active.flags, flags_between(&client, &server));
		must_equal(passive.flags, flags_between(&server, &client) | WEFT_MPA_RESPONDER);
		must(!active.error && active.rtr == passive.rtr);
		must(active.ord <= client.ord && passive.ord <= server.ord);
		must(!request.enhanced || (active.ord <= passive.ird && passive.ord <= active.ird));
	}
}

static struct kunit_case negotiation_cases[] = {
	KUNIT_CASE_PARAM(answers_requests, answers_gen_params),
	KUNIT_CASE_PARAM(requests_and_concludes, conclusions_gen_params),
	KUNIT_CASE(fails_on_private_data_that_linux_cannot_carry),
	KUNIT_CASE(any_two_offers_agree),
	{}
};

static struct kunit_suite negotiation_suite = {
	.name = "weft_negotiation",
	.test_cases = negotiation_cases,
};

kunit_test_suite(negotiation_suite);
