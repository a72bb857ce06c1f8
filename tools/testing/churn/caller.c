// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The active end. It prints a letter for each attempt. */
#include "churn.h"

#define RESOLVE_MS	500
#define RETRY_US	100000

enum outcome {
	FAILED = 'f',
	ABANDONED = 'a',	/* by this end, while it was connecting */
	CUT = 'c',		/* connected, but lost before the data was back */
	VERIFIED = 'v',
};

static bool next_event_is(struct end *end, enum rdma_cm_event_type wanted)
{
	struct rdma_cm_event *event;
	bool as_wanted;

	if (!readable(channel->fd, PATIENCE_MS))
		errx(STATUS_WRONG, "neither %s nor a failure came", rdma_event_str(wanted));
	need(!rdma_get_cm_event(channel, &event));
	as_wanted = event->event == wanted;
	if (as_wanted && wanted == RDMA_CM_EVENT_ESTABLISHED)
		end_learn_peer(end, event);
	rdma_ack_cm_event(event);
	return as_wanted;
}

/* With a source address, a removal just now would make rdma_cm use the id after its end. */
static bool resolve(struct end *end, struct sockaddr *service)
{
	need(!rdma_create_id(channel, &end->id, NULL, RDMA_PS_TCP));
	return !rdma_resolve_addr(end->id, NULL, service, RESOLVE_MS) &&
	       next_event_is(end, RDMA_CM_EVENT_ADDR_RESOLVED) &&
	       !rdma_resolve_route(end->id, RESOLVE_MS) &&
	       next_event_is(end, RDMA_CM_EVENT_ROUTE_RESOLVED);
}

/* Writes new data to the peer and reads it back. */
static enum outcome verify(struct end *end)
{
	uint32_t length = 1 + random() % PART_SIZE, value = random();
	uint32_t *source = part_address(PART_SOURCE);

	for (size_t i = 0; i < PART_SIZE / sizeof(*source); i++)
		source[i] = value + i;
	end_post(end, IBV_WR_RDMA_WRITE, PART_SOURCE, PART_PEERS, length);
	end_post(end, IBV_WR_RDMA_READ, PART_SINK, PART_PEERS, length);
	end_await(end, false);
	if (end->failed)
		return CUT;
	if (memcmp(source, part_address(PART_SINK), length))
		errx(STATUS_WRONG, "what was read is not what was written");
	return VERIFIED;
}

static enum outcome attempt(struct end *end, struct sockaddr *service)
{
	struct rdma_conn_param param;
	enum outcome outcome;

	if (!resolve(end, service))
		return FAILED;
	end_create_qp(end);
	param = end_describe(end);
	if (rdma_connect(end->id, &param))
		return FAILED;
	if (random() % 20 == 0) {
		dawdle();
		return ABANDONED;
	}
	if (!next_event_is(end, RDMA_CM_EVENT_ESTABLISHED))
		return FAILED;

	outcome = verify(end);
	end_start_traffic(end);
	end_finish(end);
	return outcome;
}

void call_forever(struct sockaddr *local, struct sockaddr *service)
{
	struct rdma_cm_id *anchor;

	need(!rdma_create_id(channel, &anchor, NULL, RDMA_PS_TCP));
	need(!rdma_bind_addr(anchor, local));
	memory_open(anchor->verbs);

	for (;;) {
		struct end end = {};
		char outcome = attempt(&end, service);

		end_destroy(&end);
		need(write(STDOUT_FILENO, &outcome, 1) == 1);
		if (outcome == FAILED)
			usleep(RETRY_US);
	}
}
