// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The passive end. It has one caller, so a new request ends the connection before it. */
#include "churn.h"

static void answer(struct end *end)
{
	struct rdma_conn_param param;
	int choice = random() % 40;

	if (choice == 0)
		rdma_reject(end->id, NULL, 0);
	if (choice > 1) {
		end_create_qp(end);
		param = end_describe(end);
		if (!rdma_accept(end->id, &param))
			return;
	}
	end_destroy(end);
}

static void handle(struct end *end, struct rdma_cm_event *event)
{
	enum rdma_cm_event_type type = event->event;
	struct end next = { .id = event->id };

	if (type == RDMA_CM_EVENT_CONNECT_REQUEST)
		end_learn_peer(&next, event);
	rdma_ack_cm_event(event);

	switch (type) {
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		end_destroy(end);
		*end = next;
		answer(end);
		break;
	case RDMA_CM_EVENT_ESTABLISHED:
		end_start_traffic(end);
		if (random() % 3 == 0)
			end_finish(end);
		break;
	case RDMA_CM_EVENT_DISCONNECTED:
		end_finish(end);
		break;
	default:
		errx(1, "%s", rdma_event_str(type));
	}
}

void serve_forever(struct sockaddr *service)
{
	struct rdma_cm_event *event;
	struct rdma_cm_id *listener;
	struct end end = {};

	need(!rdma_create_id(channel, &listener, NULL, RDMA_PS_TCP));
	need(!rdma_bind_addr(listener, service));
	memory_open(listener->verbs);
	need(!rdma_listen(listener, 16));

	for (;;) {
		need(!rdma_get_cm_event(channel, &event));
		handle(&end, event);
	}
}
