// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The target's side of the atomic operations of RFC 7306. */
#include "internal.h"

static u32 atomic_operation(const struct rdmap_atomic_request *request)
{
	return be32_to_cpu(request->operation) & RDMAP_ATOMIC_OP_MASK;
}

/* Finds the word that a request names, or terminates the stream. */
static u64 *atomic_target(struct weng_qp *qp, const struct rdmap_headers *request)
{
	const struct rdmap_atomic_request *atomic = &request->body.atomic;
	struct weng_access access = {
		.addr = be64_to_cpu(atomic->target.to),
		.length = sizeof(u64),
		.stag = be32_to_cpu(atomic->target.stag),
		.pd = qp->pd,
		.rights = WEFT_ACCESS_REMOTE_ATOMIC,
	};
	u32 operation = atomic_operation(atomic);
	u16 fault = WEFT_TERM_OPCODE;
	u64 *word = NULL;

	if (operation == RDMAP_FETCH_ADD || operation == RDMAP_COMPARE_SWAP)
		fault = weng_mem_check(qp, &access);
	if (!fault)
		word = weng_mem_word(qp, access.addr);
	if (!word)
		weng_terminate_request(qp, fault ?: WEFT_TERM_STREAM_FAULT, request);
	return word;
}

bool weng_atomic_check(struct weng_qp *qp, const struct rdmap_headers *request)
{
	return atomic_target(qp, request);
}

static u64 atomic_result(const struct rdmap_atomic_request *request, u64 old)
{
	u64 operand = be64_to_cpu(request->operand);
	u64 mask = be64_to_cpu(request->operand_mask);

	/* Each mask bit tops a field: add below it, then add it without a carry. */
	if (atomic_operation(request) == RDMAP_FETCH_ADD)
		return ((old & ~mask) + (operand & ~mask)) ^ ((old ^ operand) & mask);

	if ((old ^ be64_to_cpu(request->compare)) & be64_to_cpu(request->compare_mask))
		return old;
	return (old & ~mask) | (operand & mask);
}

/* The CPU's own atomics exclude every other stream, and the consumer too. */
bool weng_atomic_execute(struct weng_qp *qp, const struct rdmap_headers *request, u64 *original)
{
	u64 *word = atomic_target(qp, request);

	if (!word)
		return false;

	*original = READ_ONCE(*word);
	while (!try_cmpxchg64(word, original, atomic_result(&request->body.atomic, *original)))
		;
	return true;
}
