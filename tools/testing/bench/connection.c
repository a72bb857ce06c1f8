// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Making and ending RDMA connections, one at a time, through rdma_cm. */
#include "verbs.h"

#define RESOLVE_TIMEOUT_MS	60000

static struct rdma_event_channel *channel;
static struct rdma_conn_param parameters;

static struct rdma_cm_event next_event(void)
{
	struct rdma_cm_event *event, copy;

	check(rdma_get_cm_event(channel, &event), "rdma_get_cm_event");
	copy = *event;
	rdma_ack_cm_event(event);
	return copy;
}

static struct rdma_cm_id *expect(struct rdma_cm_event event, enum rdma_cm_event_type type)
{
	if (event.event != type)
		errx(1, "%s (status %d) instead of %s", rdma_event_str(event.event),
		     event.status, rdma_event_str(type));
	return event.id;
}

static struct rdma_cm_id *await_event(enum rdma_cm_event_type type)
{
	return expect(next_event(), type);
}

static struct rdma_cm_id *create_id(uint8_t tos)
{
	struct rdma_cm_id *id;

	check(rdma_create_id(channel, &id, NULL, RDMA_PS_TCP), "rdma_create_id");
	if (tos)
		check(rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_TOS, &tos, sizeof(tos)),
		      "rdma_set_option");
	return id;
}

static struct rdma_cm_id *listen_for_client(void)
{
	struct rdma_cm_id *id = create_id(opt.tos);

	check(rdma_bind_addr(id, (struct sockaddr *)&rendezvous.address), "rdma_bind_addr");
	check(rdma_listen(id, 16), "rdma_listen");
	rendezvous.address.sin_port = rdma_get_src_port(id);
	return id;
}

static struct rdma_cm_id *resolve_server(uint8_t tos)
{
	struct rdma_cm_id *id = create_id(tos);

	check(rdma_resolve_addr(id, NULL, (struct sockaddr *)&rendezvous.address,
				RESOLVE_TIMEOUT_MS), "rdma_resolve_addr");
	await_event(RDMA_CM_EVENT_ADDR_RESOLVED);
	check(rdma_resolve_route(id, RESOLVE_TIMEOUT_MS), "rdma_resolve_route");
	return await_event(RDMA_CM_EVENT_ROUTE_RESOLVED);
}

static void verbs_open(void)
{
	struct ibv_device_attr device;
	struct rdma_cm_id *id;

	channel = need(rdma_create_event_channel(), "rdma_create_event_channel");
	id = is_server ? listen_for_client() : resolve_server(0);
	if (!id->verbs)
		errx(1, "no RDMA device serves the address");
	queues_create(id->verbs);

	check(ibv_query_device(id->verbs, &device), "ibv_query_device");
	parameters.initiator_depth = min_long(min_long(opt.depth, RDMA_MAX_INIT_DEPTH - 1),
					      device.max_qp_init_rd_atom);
	parameters.responder_resources = parameters.initiator_depth;
}

/* A request can overtake the news that the connection before it is established. */
static void accept_all(void)
{
	struct connection *conn = verbs.connections;

	for (long established = 0; established < opt.connections;) {
		struct rdma_cm_event event = next_event();

		if (event.event == RDMA_CM_EVENT_ESTABLISHED) {
			established++;
			continue;
		}
		if (conn == verbs.connections + opt.connections)
			errx(1, "unexpected %s", rdma_event_str(event.event));
		queues_attach(conn, expect(event, RDMA_CM_EVENT_CONNECT_REQUEST));
		check(rdma_accept(conn->id, &parameters), "rdma_accept");
		conn++;
	}
}

static void verbs_connect(void)
{
	if (is_server) {
		accept_all();
		return;
	}
	for (long i = 0; i < opt.connections; i++) {
		long tos = !i && opt.first_tos ? opt.first_tos : opt.tos;

		queues_attach(&verbs.connections[i], resolve_server(tos));
		check(rdma_connect(verbs.connections[i].id, &parameters), "rdma_connect");
		await_event(RDMA_CM_EVENT_ESTABLISHED);
	}
}

static void verbs_disconnect(void)
{
	for (long i = 0; i < opt.connections; i++) {
		struct connection *conn;

		if (!is_server)
			check(rdma_disconnect(verbs.connections[i].id), "rdma_disconnect");
		conn = await_event(RDMA_CM_EVENT_DISCONNECTED)->context;
		queues_detach(conn);
		check(rdma_destroy_id(conn->id), "rdma_destroy_id");
	}
}

const struct transport verbs_transport = { verbs_open, verbs_connect, verbs_disconnect };
