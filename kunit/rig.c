// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Setting up the fixture, and acting as the consumer, the stream and the peer. */
#include "rig.h"

#define EQ_DEPTH	4
#define CQ_DEPTH	64
#define MAX_SGE		4
/* Holds the largest FPDU. */
#define LARGE_MSS	65483
#define MAX_TURNS	100000

u32 rig_region(struct rig *rig, u32 pd, u8 access, void *memory, u32 length)
{
	struct weft_extent *extent = host_alloc(rig->host, sizeof(*extent));

	*extent = host_extent(rig->host, memory, length);
	return host_create_region(rig->host, pd, access, RIG_TO, length, extent, 1);
}

static void empty(struct rig_buffer *buffer)
{
	buffer->at = 0;
	buffer->len = 0;
}

/* Moves on to a new queue pair, and leaves the last as it is. Zeroes stand for the defaults. */
void rig_use_qp(struct rig *rig, struct host_qp_config config)
{
	rig->send_cq = config.send_cq ?: host_create_cq(rig->host, CQ_DEPTH, RIG_CQ_VECTOR);
	rig->recv_cq = config.recv_cq ?: host_create_cq(rig->host, CQ_DEPTH, RIG_CQ_VECTOR);
	config.send_cq = rig->send_cq;
	config.recv_cq = rig->recv_cq;
	config.pd = config.pd ?: HOST_PD;
	config.depth = config.depth ?: RIG_DEPTH;
	config.max_sge = config.max_sge ?: MAX_SGE;
	rig->qp = host_create_qp(rig->host, &config);
	rig->peer_requests = 0;
	empty(&rig->input);
	empty(&rig->output);
}

static void drop_host(struct rig *rig)
{
	if (rig->host)
		host_destroy(rig->host);
	rig->host = NULL;
}

/* Starts afresh, with a privileged queue pair that has no stream yet. */
void rig_reset(struct rig *rig)
{
	struct host *host;

	drop_host(rig);
	host = host_create(EQ_DEPTH);
	rig->host = host;
	rig->memory = host_alloc(host, RIG_LEN);
	rig->source = host_alloc(host, RIG_LEN);
	codec_pattern(rig->source, RIG_LEN);
	host_warp_stag(host, rig_region(rig, HOST_PD, HOST_ANY_ACCESS, rig->memory, RIG_LEN),
		       RIG_STAG);
	host_warp_stag(host, rig_region(rig, HOST_PD, WEFT_ACCESS_LOCAL_READ |
					WEFT_ACCESS_REMOTE_READ, rig->source, RIG_LEN), RIG_SOURCE);
	rig->burst = (struct weng_burst) { .room = RIG_LEN, .mss = LARGE_MSS };
	rig_use_qp(rig, (struct host_qp_config) { .privileged = true });
}

int rig_init(struct kunit *test)
{
	struct rig *rig = kvmalloc(sizeof(*rig), GFP_KERNEL);

	if (!rig)
		return -ENOMEM;
	memset(rig, 0, offsetof(struct rig, input));
	rig->test = test;
	test->priv = rig;
	rig_reset(rig);
	return 0;
}

void rig_exit(struct kunit *test)
{
	if (test->priv)
		drop_host(test->priv);
	kvfree(test->priv);
}

void rig_attach(struct rig *rig, struct weft_mpa_terms terms)
{
	bool crc = terms.flags & WEFT_MPA_CRC;

	rig->to_engine = (struct codec) { 0, terms.flags & WEFT_MPA_RX_MARKERS, crc };
	rig->from_engine = (struct codec) { 0, terms.flags & WEFT_MPA_TX_MARKERS, crc };
	must_equal(weng_qp_attach(&rig->qp->core, &terms), 0);
	rig->qp->woken = true;
	rig_run(rig);
}

/* Attaches with CRC, in client-server mode. */
struct rig *rig_connect(struct kunit *test, u8 flags)
{
	rig_attach(test->priv, (struct weft_mpa_terms) {
		.flags = WEFT_MPA_CRC | flags,
		.ird = RIG_READS,
		.ord = RIG_READS,
	});
	return test->priv;
}

void rig_warp(struct rig *rig, u32 position, u32 last_msn)
{
	host_warp_stream(rig->qp, position, last_msn);
	rig->to_engine.position = position;
	rig->from_engine.position = position;
	rig->peer_requests = last_msn;
}

/* Offers the next @len queued octets, from a buffer that a sanitizer can guard. */
void rig_offer(struct rig *rig, u32 len)
{
	struct rig_buffer *input = &rig->input;
	u8 *piece;

	if (!len)
		return;
	piece = kvmalloc(len, GFP_KERNEL);
	must(piece);
	memcpy(piece, input->data + input->at, len);
	input->at += host_feed(rig->qp, piece, len);
	kvfree(piece);
	if (input->at == input->len)
		empty(input);
}

/* Adds one burst to the output. What the engine leaves unwritten is not zero by luck. */
void rig_burst(struct rig *rig)
{
	struct rig_buffer *output = &rig->output;
	struct weng_burst *burst = &rig->burst;

	if (output->at == output->len)
		empty(output);
	burst->buffer = kvmalloc(burst->room, GFP_KERNEL);
	must(burst->buffer);
	memset(burst->buffer, 0xff, burst->room);
	host_transmit(rig->qp, burst);
	must(burst->length <= RIG_WIRE_MAX - output->len);
	memcpy(output->data + output->len, burst->buffer, burst->length);
	output->len += burst->length;
	kvfree(burst->buffer);
}

static void offer_all(struct rig *rig)
{
	if (!weng_qp_held(&rig->qp->core))
		rig_offer(rig, rig->input.len - rig->input.at);
}

/* Gives the queue pair its input, and every turn that it asks for. */
void rig_run(struct rig *rig)
{
	offer_all(rig);
	for (u32 turns = 0; host_service(rig->qp); turns++) {
		must(turns < MAX_TURNS);
		offer_all(rig);
		rig_burst(rig);
		rig->qp->woken |= rig->burst.more;
	}
}

void rig_wait(struct rig *rig, u32 ms)
{
	host_now_ms += ms;
	rig_run(rig);
}

/* Posts a signalled request and runs. Returns its tag. */
u32 rig_post(struct rig *rig, struct host_request request)
{
	u32 tag;

	request.flags |= WEFT_SEND_SIGNALED;
	tag = host_post_send(rig->qp, &request);
	rig_run(rig);
	return tag;
}

/* Posts a signalled request between the peer's memory and the start of the rig's. */
u32 rig_queue(struct rig *rig, u8 opcode, u8 flags, u32 length)
{
	struct host_sge sge = { RIG_TO, length, opcode < WEFT_OP_READ ? RIG_SOURCE : RIG_STAG };
	struct host_request request = {
		.opcode = opcode,
		.flags = flags | WEFT_SEND_SIGNALED,
		.stag = PEER_STAG,
		.addr = PEER_TO,
		.sges = &sge,
		.num_sge = 1,
	};

	return host_post_send(rig->qp, &request);
}

u32 rig_do(struct rig *rig, u8 opcode, u8 flags, u32 length)
{
	u32 tag = rig_queue(rig, opcode, flags, length);

	rig_run(rig);
	return tag;
}

/* The buffer is at the start of the rig's memory. */
void rig_post_recv(struct rig *rig, u32 tag, u32 length)
{
	struct host_sge sge = { RIG_TO, length, RIG_STAG };

	host_post_recv(rig->qp, tag, &sge, 1);
}

void rig_compose(struct rig *rig, struct rig_buffer *to, u32 payload_len, const char *hex,
		 va_list args)
{
	char text[200];

	must(vsnprintf(text, sizeof(text), hex, args) < sizeof(text));
	to->len = codec_hex(to->data, text);
	memcpy(to->data + to->len, rig->source, payload_len);
	to->len += payload_len;
}

void peer_queue_octets(struct rig *rig, const char *hex)
{
	rig->input.len += codec_hex(rig->input.data + rig->input.len, hex);
}

static void frame_sent(struct rig *rig)
{
	struct rig_buffer *input = &rig->input;

	must(input->len <= RIG_WIRE_MAX - CODEC_FPDU_MAX);
	input->len += codec_frame(&rig->to_engine, rig->sent.data, rig->sent.len,
				  input->data + input->len);
}

/* Frames a ULPDU for the next rig_offer() or rig_run(). */
void peer_queue(struct rig *rig, u32 payload_len, const char *hex, ...)
{
	va_list args;

	va_start(args, hex);
	rig_compose(rig, &rig->sent, payload_len, hex, args);
	va_end(args);
	frame_sent(rig);
}

void peer_send(struct rig *rig, u32 payload_len, const char *hex, ...)
{
	va_list args;

	va_start(args, hex);
	rig_compose(rig, &rig->sent, payload_len, hex, args);
	va_end(args);
	frame_sent(rig);
	rig_run(rig);
}

void peer_queue_read(struct rig *rig, u32 stag, u64 to, u32 length)
{
	peer_queue(rig, 0, HEX_READ, ++rig->peer_requests, PEER_STAG, PEER_TO, length, stag, to);
}

/* The request's id is the complement of its MSN, so that the two cannot be confused. */
void peer_queue_atomic(struct rig *rig, u32 stag, u64 to, const struct peer_atomic *atomic)
{
	u32 msn = ++rig->peer_requests;

	peer_queue(rig, 0,
		   "414a 00000000 00000001 %08x 00000000 %08x%08x %08x%016llx %016llx%016llx%016llx%016llx",
		   msn, atomic->operation, ~msn, stag, to, atomic->operand, atomic->mask,
		   atomic->compare, atomic->compare_mask);
}
