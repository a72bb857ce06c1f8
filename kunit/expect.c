// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the suites expect of the wire, the rings and the memory. */
#include "rig.h"

/* Checks the next FPDU's framing and leaves its ULPDU in rig->ulpdu. Returns the FPDU's size. */
u32 take_ulpdu(struct rig *rig)
{
	struct rig_buffer *output = &rig->output;
	u32 size;

	must(output->at < output->len);
	size = codec_unframe(&rig->from_engine, output->data + output->at, output->len - output->at,
			     rig->ulpdu.data, &rig->ulpdu.len);
	output->at += size;
	return size;
}

static void expect_wanted_ulpdu(struct rig *rig)
{
	take_ulpdu(rig);
	must_equal(rig->ulpdu.len, rig->wanted.len);
	KUNIT_EXPECT_MEMEQ(rig->test, rig->ulpdu.data, rig->wanted.data, rig->wanted.len);
}

void expect_ulpdu(struct rig *rig, u32 payload_len, const char *hex, ...)
{
	va_list args;

	va_start(args, hex);
	rig_compose(rig, &rig->wanted, payload_len, hex, args);
	va_end(args);
	expect_wanted_ulpdu(rig);
}

/* The next FPDU, whole. */
void expect_octets(struct rig *rig, const char *hex)
{
	const u8 *fpdu = rig->output.data + rig->output.at;
	u32 size = codec_hex(rig->wanted.data, hex);

	must_equal(take_ulpdu(rig), size);
	KUNIT_EXPECT_MEMEQ(rig->test, fpdu, rig->wanted.data, size);
}

void expect_silence(struct rig *rig)
{
	KUNIT_EXPECT_EQ(rig->test, rig->output.len, rig->output.at);
}

static struct host_completion expect_completion(struct rig *rig, struct host_queue *cq, u32 tag,
						u8 status)
{
	struct host_completion completion;

	must(host_poll(cq, &completion));
	KUNIT_EXPECT_EQ(rig->test, completion.qp, rig->qp->id);
	KUNIT_EXPECT_EQ(rig->test, completion.tag, tag);
	KUNIT_EXPECT_EQ(rig->test, completion.status, status);
	return completion;
}

struct host_completion expect_sent(struct rig *rig, u32 tag, u8 status)
{
	return expect_completion(rig, rig->send_cq, tag, status);
}

struct host_completion expect_received(struct rig *rig, u32 tag, u8 status)
{
	return expect_completion(rig, rig->recv_cq, tag, status);
}

/* A Send of the pattern has filled a receive from rig_post_recv(). Wipes it, for the next. */
void expect_message(struct rig *rig, u32 tag, u32 length)
{
	struct host_completion completion = expect_received(rig, tag, WEFT_WC_SUCCESS);

	KUNIT_EXPECT_EQ(rig->test, completion.opcode, WEFT_OP_RECEIVE);
	KUNIT_EXPECT_EQ(rig->test, completion.length, length);
	KUNIT_EXPECT_MEMEQ(rig->test, rig->memory, rig->source, length);
	KUNIT_EXPECT_EQ(rig->test, rig->memory[length], 0);
	memset(rig->memory, 0, length);
}

void expect_no_completion(struct rig *rig)
{
	struct host_completion completion;

	KUNIT_EXPECT_FALSE(rig->test, host_poll(rig->send_cq, &completion));
	KUNIT_EXPECT_FALSE(rig->test, host_poll(rig->recv_cq, &completion));
}

/* Returns the event's cause. */
u32 expect_event(struct rig *rig, u32 vector, u32 type, u32 id)
{
	struct host_event event;

	must(host_next_event(rig->host, vector, &event));
	KUNIT_EXPECT_EQ(rig->test, event.type, type);
	KUNIT_EXPECT_EQ(rig->test, event.id, id);
	return event.cause;
}

void expect_no_event(struct rig *rig, u32 vector)
{
	struct host_event event;

	KUNIT_EXPECT_FALSE(rig->test, host_next_event(rig->host, vector, &event));
}

/* And nothing is left over, on the wire or in the CQs. */
void expect_running(struct rig *rig)
{
	KUNIT_EXPECT_FALSE(rig->test, weng_qp_stopped(&rig->qp->core));
	expect_silence(rig);
	expect_no_completion(rig);
}

void expect_stopped(struct rig *rig, u32 cause)
{
	KUNIT_EXPECT_EQ(rig->test, expect_event(rig, 0, WEFT_EVENT_QP_STOPPED, rig->qp->id), cause);
	expect_no_event(rig, 0);
	expect_silence(rig);
}

/* The stream's last FPDU is this Terminate, and any echo is of the peer's last ULPDU. */
void expect_terminate(struct rig *rig, u16 code, enum rig_echo echo)
{
	static const u8 echo_bits[] = { [ECHO_DDP] = 0xc0, [ECHO_READ] = 0xe0 };
	struct rig_buffer *wanted = &rig->wanted;
	u8 *body = wanted->data + codec_hex(wanted->data, HEX_TERMINATE);

	put_unaligned_be32((u32)code << 16 | echo_bits[echo] << 8, body);
	wanted->len = 22;
	if (echo) {
		u32 echoed = echo == ECHO_READ ? 46 : rig->sent.data[0] & 0x80 ? 14 : 18;

		put_unaligned_be16(rig->sent.len, body + 4);
		memcpy(body + 6, rig->sent.data, echoed);
		wanted->len += 2 + echoed;
	}
	expect_wanted_ulpdu(rig);
	expect_stopped(rig, WEFT_CAUSE_LOCAL | code);
}

/* The engine itself has refused a request. */
void expect_local_fault(struct rig *rig, u32 tag, u8 status)
{
	KUNIT_EXPECT_EQ(rig->test, expect_sent(rig, tag, status).cause, WEFT_CAUSE_LOCAL);
	expect_terminate(rig, 0x0000, ECHO_NONE);
}

static bool is_zero(const u8 *data, u32 len)
{
	return !len || (!data[0] && !memcmp(data, data + 1, len - 1));
}

/* The rig's memory has the pattern here, and is untouched elsewhere. */
void expect_placed(struct rig *rig, u32 offset, u32 length)
{
	KUNIT_EXPECT_TRUE(rig->test, is_zero(rig->memory, offset));
	KUNIT_EXPECT_MEMEQ(rig->test, rig->memory + offset, rig->source, length);
	KUNIT_EXPECT_TRUE(rig->test,
			  is_zero(rig->memory + offset + length, RIG_LEN - offset - length));
}
