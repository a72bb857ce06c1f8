// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Makes queue pairs, and connects them to each other by their numbers. */
#include "cases.h"

#include <arpa/inet.h>

#define PORT		7472
#define DEFAULT_DEPTH	64

struct ibv_context *context;
struct ibv_device_attr device;
struct ibv_pd *pd;

static struct rdma_event_channel *channel;
static struct sockaddr_in service = { .sin_family = AF_INET };

/* Another user must call this again: the kernel serves a channel only to its opener. */
void service_open(void)
{
	static uint16_t port = PORT;
	struct rdma_cm_id *listener;

	service.sin_port = htons(port++);
	channel = rdma_create_event_channel();
	expect(channel && !rdma_create_id(channel, &listener, NULL, RDMA_PS_TCP));
	expect(!rdma_bind_addr(listener, (struct sockaddr *)&service));
	expect(!rdma_listen(listener, 1));
	context = listener->verbs;
}

void device_open(const char *address)
{
	expect(inet_pton(AF_INET, address, &service.sin_addr) == 1);
	service_open();
	pd = ibv_alloc_pd(context);
	expect(pd && !ibv_query_device(context, &device));
}

/* Returns NULL if it is refused. */
struct ibv_qp *qp_create(struct shape shape)
{
	struct ibv_qp_init_attr_ex attr = {
		.send_cq = shape.cq,
		.recv_cq = shape.cq,
		.srq = shape.srq,
		.cap = { shape.depth, shape.depth, 2, 1, 32 },
		.qp_type = IBV_QPT_RC,
		.comp_mask = IBV_QP_INIT_ATTR_PD |
			     (shape.send_ops ? IBV_QP_INIT_ATTR_SEND_OPS_FLAGS : 0),
		.pd = pd,
		.send_ops_flags = shape.send_ops,
	};

	return ibv_create_qp_ex(context, &attr);
}

struct end end_create(struct shape shape)
{
	void *buffer = aligned_alloc(4 * KIB, BUFFER_SIZE);
	struct end end = {};

	shape.depth = shape.depth ?: DEFAULT_DEPTH;
	shape.cq = shape.cq ?: ibv_create_cq(context, 2 * shape.depth, NULL, NULL, 0);
	expect(buffer && shape.cq);
	fill_random(buffer, BUFFER_SIZE);
	end.mr = region_over(buffer, BUFFER_SIZE);
	end.cq = shape.cq;
	end.qp = qp_create(shape);
	expect(end.qp);
	return end;
}

/* Returns the event's id. Earlier connections may end meanwhile. */
static struct rdma_cm_id *await_event(enum rdma_cm_event_type wanted)
{
	for (;;) {
		enum rdma_cm_event_type type;
		struct rdma_cm_event *event;
		struct rdma_cm_id *id;

		expect(!rdma_get_cm_event(channel, &event));
		type = event->event;
		id = event->id;
		rdma_ack_cm_event(event);
		if (type == wanted)
			return id;
		if (type != RDMA_CM_EVENT_DISCONNECTED)
			errx(1, "%s in place of %s", rdma_event_str(type), rdma_event_str(wanted));
	}
}

/* Returns an id that is ready to connect to the listener. */
struct rdma_cm_id *id_resolve(void)
{
	struct rdma_cm_id *id;

	expect(!rdma_create_id(channel, &id, NULL, RDMA_PS_TCP));
	expect(!rdma_resolve_addr(id, NULL, (struct sockaddr *)&service, 10000));
	await_event(RDMA_CM_EVENT_ADDR_RESOLVED);
	expect(!rdma_resolve_route(id, 10000));
	return await_event(RDMA_CM_EVENT_ROUTE_RESOLVED);
}

struct rdma_cm_id *request_await(void)
{
	return await_event(RDMA_CM_EVENT_CONNECT_REQUEST);
}

void ends_connect(struct end *a, struct end *b)
{
	struct rdma_conn_param param = {
		.responder_resources = 16, .initiator_depth = 16, .qp_num = a->qp->qp_num,
	};

	a->id = id_resolve();
	expect(!rdma_connect(a->id, &param));
	b->id = request_await();
	param.qp_num = b->qp->qp_num;
	expect(!rdma_accept(b->id, &param));
	await_event(RDMA_CM_EVENT_ESTABLISHED);
	await_event(RDMA_CM_EVENT_ESTABLISHED);
}

struct pair pair_create(struct shape shape)
{
	struct pair pair = { end_create(shape), end_create(shape) };

	ends_connect(&pair.a, &pair.b);
	return pair;
}

/* For an end with a CQ of its own. Its queue pair or its id may be gone already. */
void end_destroy(struct end *end)
{
	void *buffer = end->mr->addr;

	expect(!end->qp || !ibv_destroy_qp(end->qp));
	expect(!end->id || !rdma_destroy_id(end->id));
	expect(!ibv_destroy_cq(end->cq));
	expect(!ibv_dereg_mr(end->mr));
	free(buffer);
}
