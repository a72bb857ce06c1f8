// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What happens to queues while traffic runs through them. */
#include "cases.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include <rdma/rdma_user_ioctl_cmds.h>
#include <rdma/weft-abi.h>
#include <rdma/weft-rings.h>

#define DEPTH		64
#define RESIZES		60
#define ADDERS		4
#define ADDS_EACH	256
#define SCRIBBLES	12
/* Of the send rings that qp_create() asks for. */
#define STRIDE		(sizeof(struct weft_send_entry) + 2 * sizeof(struct weft_sge))

static pthread_t start_thread(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	expect(!pthread_create(&thread, NULL, function, argument));
	return thread;
}

static int resizes;

/* No size is below what can be outstanding, so none may be refused. */
static void *resize_repeatedly(void *cq)
{
	for (int i = 1; i <= RESIZES; i++) {
		expect(!ibv_resize_cq(cq, DEPTH << i % 5));
		__atomic_store_n(&resizes, i, __ATOMIC_RELAXED);
		usleep(1000);
	}
	return NULL;
}

void case_resize_under_traffic(void)
{
	struct pair pair = pair_create((struct shape) { .depth = DEPTH });
	struct ibv_sge from = part_of(pair.a.mr, 0, 2000), to = part_of(pair.b.mr, 0, 2000);
	pthread_t thread = start_thread(resize_repeatedly, pair.b.cq);
	uint64_t next = 0;

	/* Half of a window's worth always waits in the CQ, or is on its way there. */
	for (; __atomic_load_n(&resizes, __ATOMIC_RELAXED) < RESIZES || next < 16 * DEPTH; next++) {
		expect(!post_recv(pair.b.qp, next, to));
		expect(!post(pair.a.qp, next, IBV_WR_SEND, from, to));
		if (next >= DEPTH / 2) {
			succeeds(pair.a.cq, next - DEPTH / 2);
			succeeds(pair.b.cq, next - DEPTH / 2);
		}
	}
	for (uint64_t i = next - DEPTH / 2; i < next; i++)
		succeeds(pair.b.cq, i);
	pthread_join(thread, NULL);
	expect(!ibv_poll_cq(pair.b.cq, 1, &(struct ibv_wc) {}));
}

static struct ibv_sge counter;

static void *add_repeatedly(void *argument)
{
	const struct end *end = argument;

	for (int i = 0; i < ADDS_EACH + DEPTH; i++) {
		if (i >= DEPTH)
			succeeds(end->cq, i - DEPTH);
		if (i < ADDS_EACH)
			expect(!post(end->qp, i, IBV_WR_ATOMIC_FETCH_AND_ADD,
				     part_of(end->mr, 8 * i, 8), counter));
	}
	return NULL;
}

/* Every value of the counter is fetched exactly once, and in order on each connection. */
void case_atomics_from_threads(void)
{
	static bool seen[ADDERS * ADDS_EACH];
	static uint64_t word;
	struct pair pairs[ADDERS];
	pthread_t threads[ADDERS];

	counter = part_of(region_over(&word, sizeof(word)), 0, sizeof(word));
	for (int i = 0; i < ADDERS; i++)
		pairs[i] = pair_create((struct shape) { .depth = DEPTH });
	for (int i = 0; i < ADDERS; i++)
		threads[i] = start_thread(add_repeatedly, &pairs[i].a);

	for (int i = 0; i < ADDERS; i++) {
		const uint64_t *fetched = pairs[i].a.mr->addr;

		pthread_join(threads[i], NULL);
		for (int n = 0; n < ADDS_EACH; n++) {
			expect(fetched[n] < ADDERS * ADDS_EACH && !seen[fetched[n]]);
			expect(!n || fetched[n] > fetched[n - 1]);
			seen[fetched[n]] = true;
		}
	}
	expect(__atomic_load_n(&word, __ATOMIC_ACQUIRE) == ADDERS * ADDS_EACH);
}

static void start_traffic(const struct end *from, const struct end *to)
{
	struct ibv_sge here = part_of(from->mr, 0, 16 * KIB), there = part_of(to->mr, 0, 16 * KIB);

	expect(!post_recv(to->qp, 0, there));
	expect(!post(from->qp, 1, IBV_WR_RDMA_READ, here, there));
	expect(!post(from->qp, 2, IBV_WR_SEND, here, there));
}

static void *abort_after_a_while(void *qp)
{
	usleep(random() % 2000);
	expect(!ibv_modify_qp(qp, &(struct ibv_qp_attr) { .qp_state = IBV_QPS_ERR }, IBV_QP_STATE));
	return NULL;
}

/* The rounds vary which side is destroyed, and whether its id or its queue pair goes first. */
void case_abort_against_destroy(void)
{
	for (int round = 0; round < rounds; round++) {
		struct pair pair = pair_create((struct shape) {});
		struct end *aborted = round & 1 ? &pair.a : &pair.b;
		struct end *destroyed = round & 1 ? &pair.b : &pair.a;
		pthread_t thread;

		start_traffic(&pair.a, &pair.b);
		start_traffic(&pair.b, &pair.a);
		thread = start_thread(abort_after_a_while, aborted->qp);
		usleep(random() % 2000);
		if (round & 2) {
			expect(!rdma_destroy_id(destroyed->id));
			destroyed->id = NULL;
		}
		end_destroy(destroyed);
		pthread_join(thread, NULL);

		for (int requests = 0; requests < 3; requests++)
			next_completion(aborted->cq);
		expect(!ibv_poll_cq(aborted->cq, 1, &(struct ibv_wc) {}));
		end_destroy(aborted);
	}
}

/* The provider would trust what is in the rings, so this goes around it. */
static void ring_doorbell(const struct ibv_qp *qp)
{
	struct ib_uverbs_ioctl_hdr *command = calloc(1, sizeof(*command) + sizeof(*command->attrs));

	expect(command);
	command->length = sizeof(*command) + sizeof(*command->attrs);
	command->object_id = UVERBS_OBJECT_QP;
	command->method_id = WEFT_METHOD_QP_DOORBELL;
	command->driver_id = WEFT_DRIVER_ID;
	command->num_attrs = 1;
	command->attrs[0].attr_id = WEFT_ATTR_HANDLE;
	command->attrs[0].data = qp->handle;
	expect(!ioctl(context->cmd_fd, RDMA_VERBS_IOCTL, command));
	free(command);
}

/* Random entries that pass the first checks, with a true key, so that they reach the later ones. */
static void forge_requests(struct weft_ring_header *header, const struct ibv_mr *mr)
{
	uint32_t producer = le32toh(header->producer);

	for (int i = 0; i < 8; i++) {
		struct weft_send_entry *entry = (void *)(header + 1) + producer++ % DEPTH * STRIDE;
		struct weft_sge *sge = (void *)(entry + 1);

		entry->opcode %= WEFT_OP_COUNT;
		entry->num_sge = 1;
		entry->length = htole32(random() % 2 ? 8 : random() % (2 * BUFFER_SIZE));
		entry->stag = htole32(mr->rkey);
		entry->addr = htole64((uintptr_t)mr->addr + random() % BUFFER_SIZE);
		*sge = (struct weft_sge) { entry->addr, entry->length, entry->stag };
	}
	__atomic_store_n(&header->producer, htole32(producer), __ATOMIC_RELEASE);
}

/* A bad index stops a queue pair at once, so some rounds spare the first ring's header. */
static void scribble_on_mappings(int round, const struct ibv_mr *mr)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[256], *start, *end;
	int found = 0;

	expect(maps);
	while (fgets(line, sizeof(line), maps)) {
		struct weft_ring_header *header;

		if (!strstr(line, "uverbs") || sscanf(line, "%p-%p", &start, &end) != 2)
			continue;
		header = (void *)start;
		if (round % 4)
			start += sizeof(*header);
		fill_random(start, end - start);
		if (round % 4 > 1 && le32toh(header->flags) & WEFT_RING_OPEN &&
		    (size_t)(end - start) > DEPTH * STRIDE)
			forge_requests(header, mr);
		found++;
	}
	fclose(maps);
	expect(found >= 4);
}

/* Whoever runs this checks that the kernel and other connections are unharmed. */
void case_scribble(void)
{
	for (int round = 0; round < SCRIBBLES; round++) {
		struct ibv_srq_init_attr attr = { .attr.max_wr = 4 };
		struct shape shape = { DEPTH, .srq = round % 3 ? NULL : ibv_create_srq(pd, &attr) };
		struct pair pair = pair_create(shape);

		start_traffic(&pair.a, &pair.b);
		start_traffic(&pair.b, &pair.a);
		for (int again = 0; again < 2; again++) {
			scribble_on_mappings(round, pair.a.mr);
			ring_doorbell(pair.a.qp);
			ring_doorbell(pair.b.qp);
		}
	}
	_exit(0);
}
