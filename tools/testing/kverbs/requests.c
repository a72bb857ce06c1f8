// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The opcodes and flags, and the regions that only kernel consumers have. */
#include <linux/delay.h>

#include "kverbs.h"

#define LENGTH		5000
/* The longest list, spread over a buffer. */
#define PIECE_STRIDE	128
#define PIECE_LENGTH	77

/* Returns a valid region over the start of b's buffer, or NULL. */
static struct ib_mr *connect_and_expose(struct rig *rig)
{
	return rig_connect(rig) ? expose(&rig->b, LENGTH) : NULL;
}

static bool is_closed_to_a(struct rig *rig, const struct ib_mr *mr)
{
	return holds(!post_rdma(&rig->a, IB_WR_RDMA_READ, local(&rig->a, 0, 1), mr, 0)) &&
	       ends_with(&rig->a, IB_WC_REM_ACCESS_ERR);
}

bool case_inline(struct rig *rig)
{
	struct end *a = &rig->a, *b = &rig->b;
	char text[] = "on the stack";
	struct ib_sge sge = { (uintptr_t)text, sizeof(text), 0xbad };

	if (!rig_connect(rig) || !holds(!post_recv(b, local(b, 0, LENGTH))) ||
	    !holds(!post_send(a, sge, IB_SEND_INLINE | IB_SEND_SOLICITED)))
		return false;
	memzero_explicit(text, sizeof(text));
	return succeeds(b, IB_WC_RECV) && holds(b->wc.byte_len == sizeof(text)) &&
	       holds(!memcmp(b->buffer, "on the stack", sizeof(text)));
}

static bool immediate_arrives(struct rig *rig, struct ib_send_wr *wr, u32 receive_len, u32 byte_len)
{
	struct end *a = &rig->a, *b = &rig->b;

	return holds(!post_recv(b, local(b, 0, receive_len))) && holds(!post(a, wr)) &&
	       succeeds(a, IB_WC_RDMA_WRITE) && succeeds(b, IB_WC_RECV_RDMA_WITH_IMM) &&
	       holds(b->wc.wc_flags == IB_WC_WITH_IMM && b->wc.ex.imm_data == wr->ex.imm_data) &&
	       holds(b->wc.byte_len == byte_len && !memcmp(a->buffer, b->buffer, LENGTH));
}

bool case_write_immediate(struct rig *rig)
{
	struct ib_mr *mr = connect_and_expose(rig);
	struct end *a = &rig->a;
	struct ib_sge sges[2];
	struct ib_rdma_wr wr = {
		.wr = { .opcode = IB_WR_RDMA_WRITE_WITH_IMM, .send_flags = IB_SEND_SIGNALED,
			.sg_list = sges, .num_sge = 2, .ex.imm_data = cpu_to_be32(0x01020304) },
	};

	if (!mr)
		return false;
	sges[0] = local(a, 0, 7);
	sges[1] = local(a, 7, LENGTH - 7);
	wr.remote_addr = mr->iova;
	wr.rkey = mr->rkey;
	return immediate_arrives(rig, &wr.wr, LENGTH + 1, LENGTH) &&
	       immediate_arrives(rig, &wr.wr, 5, 5) && immediate_arrives(rig, &wr.wr, 0, 0);
}

/* Whether an atomic fetches what was in the region, and leaves @after. */
static bool atomic_leaves(struct rig *rig, const struct ib_mr *mr, enum ib_wr_opcode opcode,
			  u64 compare_add, u64 after)
{
	const u64 *fetched = (u64 *)rig->a.buffer, *word = (u64 *)rig->b.buffer, before = *word;
	struct ib_sge sge = local(&rig->a, 0, sizeof(u64));
	struct ib_atomic_wr wr = {
		.wr = { .opcode = opcode, .send_flags = IB_SEND_SIGNALED, .sg_list = &sge,
			.num_sge = 1 },
		.remote_addr = mr->iova,
		.rkey = mr->rkey,
		.compare_add = compare_add,
		.swap = 99,
	};

	return holds(!post(&rig->a, &wr.wr)) &&
	       succeeds(&rig->a, opcode == IB_WR_ATOMIC_CMP_AND_SWP ? IB_WC_COMP_SWAP :
								      IB_WC_FETCH_ADD) &&
	       holds(*fetched == before && *word == after);
}

bool case_atomics(struct rig *rig)
{
	struct ib_mr *mr = connect_and_expose(rig);

	if (!mr)
		return false;
	*(u64 *)rig->b.buffer = 40;
	return atomic_leaves(rig, mr, IB_WR_ATOMIC_FETCH_AND_ADD, 2, 42) &&
	       atomic_leaves(rig, mr, IB_WR_ATOMIC_CMP_AND_SWP, 41, 42) &&
	       atomic_leaves(rig, mr, IB_WR_ATOMIC_CMP_AND_SWP, 42, 99);
}

bool case_send_invalidate(struct rig *rig)
{
	struct ib_send_wr wr = { .opcode = IB_WR_SEND_WITH_INV };
	struct ib_mr *mr = connect_and_expose(rig);
	struct end *b = &rig->b;

	if (!mr)
		return false;
	wr.ex.invalidate_rkey = mr->rkey;
	return holds(!post_recv(b, local(b, 0, 0))) && holds(!post(&rig->a, &wr)) &&
	       succeeds(b, IB_WC_RECV) && holds(b->wc.wc_flags == IB_WC_WITH_INVALIDATE) &&
	       holds(b->wc.ex.invalidate_rkey == mr->rkey) && is_closed_to_a(rig, mr);
}

static bool reads_into(struct rig *rig, enum ib_wr_opcode opcode, const struct ib_mr *sink,
		       const struct ib_mr *source)
{
	return holds(!post_rdma(&rig->a, opcode, whole(sink), source, 0)) &&
	       succeeds(&rig->a, IB_WC_RDMA_READ) &&
	       holds(!memcmp(rig->a.buffer, rig->b.buffer, LENGTH));
}

/* Only an invalid region can be registered. */
bool case_read_invalidate(struct rig *rig)
{
	struct ib_mr *source = connect_and_expose(rig);
	struct ib_mr *sink = source ? expose(&rig->a, LENGTH) : NULL;
	struct end *a = &rig->a;

	return sink && reads_into(rig, IB_WR_RDMA_READ_WITH_INV, sink, source) &&
	       holds(!post_register(a, sink, 0)) &&
	       reads_into(rig, IB_WR_RDMA_READ, sink, source) &&
	       holds(!post_register(a, sink, 0)) && ends_with(a, IB_WC_MW_BIND_ERR);
}

/* The Send holds the Read up. Without the fence, its sink would be gone when it is answered. */
bool case_local_invalidate(struct rig *rig)
{
	struct ib_send_wr wr = {
		.opcode = IB_WR_LOCAL_INV, .send_flags = IB_SEND_FENCE | IB_SEND_SIGNALED,
	};
	struct ib_mr *source = connect_and_expose(rig);
	struct ib_mr *sink = source ? expose(&rig->a, LENGTH) : NULL;
	struct end *a = &rig->a, *b = &rig->b;

	if (!sink)
		return false;
	wr.ex.invalidate_rkey = sink->rkey;
	if (!holds(!post_send(a, local(a, 0, 0), 0)) ||
	    !holds(!post_rdma(a, IB_WR_RDMA_READ, whole(sink), source, 0)) || !holds(!post(a, &wr)))
		return false;
	msleep(50);
	return holds(!post_recv(b, local(b, 0, 0))) && succeeds(a, IB_WC_RDMA_READ) &&
	       succeeds(a, IB_WC_LOCAL_INV) && holds(!memcmp(a->buffer, b->buffer, LENGTH)) &&
	       holds(!post_send(a, whole(sink), 0)) && ends_with(a, IB_WC_LOC_PROT_ERR);
}

/* Offers one piece more than the region holds. They are in descending order. */
static bool map_pieces(struct end *end, struct ib_mr *mr, u32 count)
{
	struct scatterlist *list = kvmalloc_array(count + 1, sizeof(*list), GFP_KERNEL);
	int mapped;

	if (!holds(list))
		return false;
	sg_init_table(list, count + 1);
	for (u32 i = 0; i <= count; i++) {
		sg_dma_address(&list[i]) = end->dma + (count - 1 - i % count) * PIECE_STRIDE + 1;
		sg_dma_len(&list[i]) = PIECE_LENGTH;
	}
	mapped = ib_map_mr_sg(mr, list, count + 1, NULL, PAGE_SIZE);
	kvfree(list);
	return holds(mapped == count && mr->length == count * PIECE_LENGTH);
}

static bool pieces_hold(const u8 *buffer, const u8 *data, u32 count)
{
	for (u32 i = 0; i < count; i++) {
		const u8 *slot = buffer + (count - 1 - i) * PIECE_STRIDE;

		if (!holds(!memcmp(slot + 1, data + i * PIECE_LENGTH, PIECE_LENGTH)) ||
		    !holds(!slot[0] && !slot[1 + PIECE_LENGTH]))
			return false;
	}
	return true;
}

bool case_gaps(struct rig *rig)
{
	const u32 most = rig->device->attrs.max_fast_reg_page_list_len;
	const u32 length = most * PIECE_LENGTH;
	struct end *a = &rig->a, *b = &rig->b;
	struct ib_mr *mr;

	if (!holds(most * PIECE_STRIDE <= BUFFER_SIZE) || !rig_connect(rig) ||
	    !holds(!rig_region(rig, IB_MR_TYPE_SG_GAPS, most + 1)))
		return false;
	mr = rig_region(rig, IB_MR_TYPE_SG_GAPS, most);
	if (!holds(mr) || !map_pieces(b, mr, most))
		return false;

	/* As the NFS client does, after mapping. */
	mr->iova |= 0x1234ULL << 32;
	memset(b->buffer, 0, BUFFER_SIZE);
	return holds(!post_register(b, mr, IB_SEND_SIGNALED)) && succeeds(b, IB_WC_REG_MR) &&
	       holds(!post_rdma(a, IB_WR_RDMA_WRITE, local(a, 0, length), mr, 0)) &&
	       holds(!post_rdma(a, IB_WR_RDMA_READ, local(a, BUFFER_SIZE - 1000, 1000), mr, 0)) &&
	       succeeds(a, IB_WC_RDMA_WRITE) && succeeds(a, IB_WC_RDMA_READ) &&
	       pieces_hold(b->buffer, a->buffer, most) &&
	       holds(!memcmp(a->buffer + BUFFER_SIZE - 1000, a->buffer, 1000));
}

/* The key for all memory serves its owner, and never a peer. */
bool case_dma_region(struct rig *rig)
{
	struct ib_pd *open = ib_alloc_pd(rig->device, IB_PD_UNSAFE_GLOBAL_RKEY);
	struct ib_mr guess = {};

	if (!IS_ERR(open))
		ib_dealloc_pd(open);
	if (!holds(PTR_ERR(open) == -EOPNOTSUPP) || !rig_connect(rig))
		return false;
	guess.rkey = rig->pd->local_dma_lkey;
	guess.iova = rig->b.dma;
	return delivers(rig, LENGTH) && is_closed_to_a(rig, &guess);
}

/* The receive comes late, so that the Send meets a full socket. Its buffer is reused at once. */
static bool sends_to_a_slow_reader(struct rig *rig, u8 *source, u64 dma)
{
	struct ib_sge sge = { dma, BUFFER_SIZE, rig->pd->local_dma_lkey };
	struct end *a = &rig->a, *b = &rig->b;
	u32 *words = (u32 *)source;

	for (u32 i = 0; i < BUFFER_SIZE / sizeof(u32); i++)
		words[i] = i ^ dma;
	if (!holds(!post_send(a, sge, IB_SEND_SIGNALED)))
		return false;
	msleep(100);
	if (!holds(!post_recv(b, local(b, 0, BUFFER_SIZE))) || !succeeds(a, IB_WC_SEND))
		return false;
	memset(source, 0, BUFFER_SIZE);
	if (!succeeds(b, IB_WC_RECV))
		return false;

	words = (u32 *)b->buffer;
	for (u32 i = 0; i < BUFFER_SIZE / sizeof(u32); i++)
		if (!holds(words[i] == (u32)(i ^ dma)))
			return false;
	return true;
}

/* From slab memory, which the network stack may not hold, and then from plain pages. */
bool case_slab(struct rig *rig)
{
	struct end *a = &rig->a;
	bool passed;
	u8 *pages;
	u64 dma;

	if (!rig_connect(rig) || !holds(PageSlab(virt_to_head_page(a->buffer))) ||
	    !sends_to_a_slow_reader(rig, a->buffer, a->dma))
		return false;

	pages = alloc_pages_exact(BUFFER_SIZE, GFP_KERNEL);
	if (!holds(pages))
		return false;
	dma = ib_dma_map_single(rig->device, pages, BUFFER_SIZE, DMA_BIDIRECTIONAL);
	passed = holds(!ib_dma_mapping_error(rig->device, dma)) &&
		 sends_to_a_slow_reader(rig, pages, dma);
	ib_drain_sq(a->qp);
	ib_dma_unmap_single(rig->device, dma, BUFFER_SIZE, DMA_BIDIRECTIONAL);
	free_pages_exact(pages, BUFFER_SIZE);
	return passed;
}
