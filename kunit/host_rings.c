// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The consumer's side of the rings. Like the driver, it rings only when it is asked to. */
#include "host.h"

static void step(__le32 *word)
{
	weft_ring_store(word, weft_ring_load(word) + 1);
}

static bool wants_doorbell(const struct weft_ring *ring)
{
	weft_ring_handshake();
	return weft_ring_load(&ring->header->flags) & WEFT_RING_WAKE;
}

/* Where the next request will be written. */
void *host_next_entry(const struct weft_ring *ring)
{
	return weft_ring_entry(ring, weft_ring_load(&ring->header->producer));
}

/* Returns their total length. */
static u32 write_sges(struct weft_sge *to, const struct host_sge *from, u32 count)
{
	u32 total = 0;

	for (u32 i = 0; i < count; i++) {
		to[i].addr = cpu_to_le64(from[i].addr);
		to[i].length = cpu_to_le32(from[i].length);
		to[i].stag = cpu_to_le32(from[i].stag);
		total += from[i].length;
	}
	return total;
}

static void write_operands(struct host *host, struct weft_send_entry *entry,
			   const struct host_request *request)
{
	if (request->opcode == WEFT_OP_REGISTER) {
		entry->region.length = cpu_to_le64(request->length);
		entry->region.extents = cpu_to_le64(host_bus(host, request->extents));
		entry->region.nr_extents = cpu_to_le32(request->nr_extents);
	} else if (request->opcode == WEFT_OP_BIND) {
		entry->window.length = cpu_to_le64(request->length);
		entry->window.region_stag = cpu_to_le32(request->region_stag);
	} else {
		entry->atomic.operand = cpu_to_le64(request->operand);
		entry->atomic.compare = cpu_to_le64(request->compare);
	}
}

/* The caller may spoil the entry before host_publish_send(). */
struct weft_send_entry *host_write_send(struct host_qp *qp, const struct host_request *request)
{
	struct weft_send_entry *entry = host_next_entry(&qp->sq);

	*entry = (struct weft_send_entry) {
		.opcode = request->opcode,
		.flags = request->flags,
		.num_sge = request->num_sge,
		.access = request->access,
		.stag = cpu_to_le32(request->stag),
		.immediate = cpu_to_be32(request->immediate),
		.addr = cpu_to_le64(request->addr),
	};
	write_operands(qp->host, entry, request);
	if (request->inline_data) {
		entry->flags |= WEFT_SEND_INLINE;
		entry->length = cpu_to_le32(request->length);
		memcpy(entry + 1, request->inline_data, request->length);
	} else {
		entry->length = cpu_to_le32(write_sges((struct weft_sge *)(entry + 1),
						       request->sges, request->num_sge));
	}
	return entry;
}

void host_publish_send(struct host_qp *qp)
{
	step(&qp->sq.header->producer);
	qp->woken |= wants_doorbell(&qp->sq);
}

/* Returns the tag that the completion will have. */
u32 host_post_send(struct host_qp *qp, const struct host_request *request)
{
	u32 index = weft_ring_load(&qp->sq.header->producer);

	host_write_send(qp, request);
	host_publish_send(qp);
	return index;
}

/* Posts to the queue pair's SRQ if it has one. */
void host_post_recv(struct host_qp *qp, u32 tag, const struct host_sge *sges, u32 num_sge)
{
	struct weft_recv_entry *entry = host_next_entry(&qp->rq);

	entry->tag = cpu_to_le32(tag);
	entry->num_sge = cpu_to_le32(num_sge);
	write_sges((struct weft_sge *)(entry + 1), sges, num_sge);
	step(&qp->rq.header->producer);

	if (!wants_doorbell(&qp->rq))
		return;
	if (qp->config.srq)
		weng_srq_doorbell(xa_load(&qp->host->eng.srqs, qp->config.srq->id));
	else
		qp->woken = true;
}

static bool consume(const struct weft_ring *ring, void *entry)
{
	u32 consumer = weft_ring_load(&ring->header->consumer);
	u32 waiting = weft_ring_load(&ring->header->producer) - consumer;

	if (!waiting)
		return false;
	must(waiting <= ring->depth);
	memcpy(entry, weft_ring_entry(ring, consumer), ring->stride);
	step(&ring->header->consumer);
	return true;
}

bool host_poll(struct host_queue *cq, struct host_completion *completion)
{
	struct weft_cq_entry entry;

	if (!consume(&cq->ring, &entry))
		return false;
	*completion = (struct host_completion) {
		.qp = le32_to_cpu(entry.qp),
		.tag = le32_to_cpu(entry.tag),
		.length = le32_to_cpu(entry.length),
		.immediate = be32_to_cpu(entry.immediate),
		.invalidated = le32_to_cpu(entry.invalidated),
		.cause = le32_to_cpu(entry.cause),
		.opcode = entry.opcode,
		.status = entry.status,
	};
	return true;
}

void host_arm(struct host_queue *cq, bool solicited)
{
	step(solicited ? &cq->ring.header->arm_solicited : &cq->ring.header->arm_any);
}

bool host_next_event(struct host *host, u32 vector, struct host_event *event)
{
	struct weft_event_entry entry;

	if (!consume(&host->eqs[vector], &entry))
		return false;
	*event = (struct host_event) {
		.type = le32_to_cpu(entry.type),
		.id = le32_to_cpu(entry.id),
		.cause = le32_to_cpu(entry.cause),
	};
	if (wants_doorbell(&host->eqs[vector]))
		weng_eq_flush(xa_load(&host->eng.eqs, vector));
	return true;
}
