// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Linked into weft-rnic with --wrap, this corrupts some of the responses, completions,
 * events and ring indices that the function writes. $WEFT_LIES is the seed.
 */
#include "engine/internal.h"
#include "function.h"

/* Enough for the driver to probe, so that each START gives it a device to be lied about. */
#define HONEST_COMMANDS	16

typeof(command_run) __real_command_run, __wrap_command_run;
typeof(weng_eq_deliver) __real_weng_eq_deliver, __wrap_weng_eq_deliver;
typeof(interrupts_deliver) __real_interrupts_deliver, __wrap_interrupts_deliver;
typeof(weng_cq_push) __real_weng_cq_push, __wrap_weng_cq_push;

/* One in so many is a lie. Small odds break things early, and large ones get further. */
static u32 odds;

static void __attribute__((constructor)) take_seed(void)
{
	unsigned long seed = strtoul(getenv("WEFT_LIES") ?: "0", NULL, 0);

	srand48(seed);
	odds = 16 << 2 * (seed % 4);
}

static u32 below(u32 limit)
{
	return lrand48() % limit;
}

static bool lies(u32 one_in)
{
	return function.next_command >= HONEST_COMMANDS && !below(one_in);
}

/* Mostly one that could be true, since those get past the first check. */
static u32 falsify(u32 value)
{
	switch (below(6)) {
	case 0:
		return value + 1;
	case 1:
		return value - 1;
	case 2:
		return below(16);
	case 3:
		return value ^ BIT(below(32));
	case 4:
		return U32_MAX;
	default:
		return mrand48();
	}
}

static void falsify_word(void *entry, size_t size)
{
	u8 *word = (u8 *)entry + 4 * below(size / 4);

	put_unaligned_le32(falsify(get_unaligned_le32(word)), word);
}

/* Either header word that the RNIC writes. */
static void falsify_header(const struct weft_ring *ring)
{
	falsify_word(below(4) ? &ring->header->producer : &ring->header->flags, sizeof(__le32));
}

void __wrap_command_run(const struct weft_command *cmd, struct weft_response *resp)
{
	__real_command_run(cmd, resp);
	if (lies(odds))
		falsify_word(resp, below(2) ? offsetofend(struct weft_response, stag) :
					      offsetofend(struct weft_response, ends));
}

/* Loses it, repeats it, or changes it, its queue pair or the index behind it. */
void __wrap_weng_cq_push(struct weng_qp *qp, struct weng_cq *cq, struct weft_cq_entry *cqe,
			 bool solicited)
{
	enum { LOSE, REPEAT, MISNAME, MISCOUNT, RETYPE, FAIL, GARBLE, HONEST } lie;
	u32 id = qp->events.id;

	lie = lies(odds) ? below(HONEST) : HONEST;
	if (lie == MISNAME)
		qp->events.id = falsify(id);
	if (lie == RETYPE)
		cqe->opcode = falsify(cqe->opcode);
	if (lie == FAIL)
		cqe->status = falsify(cqe->status);
	if (lie == GARBLE)
		falsify_word(&cqe->tag, 4 * sizeof(__le32));

	if (lie != LOSE)
		__real_weng_cq_push(qp, cq, cqe, solicited);
	if (lie == REPEAT)
		__real_weng_cq_push(qp, cq, cqe, solicited);
	if (lie == MISCOUNT)
		falsify_header(&cq->ring);
	qp->events.id = id;
}

static void forge_event(struct weng_eq *eq)
{
	const struct weng_source *real = list_first_entry(&eq->sources, struct weng_source, node);
	struct weng_source forged = {
		.eq = eq,
		.id = below(2) ? real->id : falsify(real->id),
		.cause = falsify(real->cause),
	};

	weng_source_post(&forged, below(WEFT_EVENT_STREAM + 3));
	__real_weng_eq_deliver(eq);
	weng_source_cancel(&forged);
}

/* Adds an event, loses one, or changes the index behind them. */
void __wrap_weng_eq_deliver(struct weng_eq *eq)
{
	if (lies(odds))
		forge_event(eq);
	else if (lies(4 * odds))
		weng_source_cancel(list_first_entry(&eq->sources, struct weng_source, node));
	__real_weng_eq_deliver(eq);
	if (lies(4 * odds))
		falsify_header(&eq->ring);
}

/* A false index here ends the driver's trust, so it is the rarest lie. */
void __wrap_interrupts_deliver(void)
{
	if (function.state == WEFT_FUNCTION_RUNNING) {
		if (lies(odds))
			interrupt_raise(below(NR_MSIX_ENTRIES));
		if (lies(64 * odds))
			falsify_header(&function.responses);
	}
	__real_interrupts_deliver();
}
