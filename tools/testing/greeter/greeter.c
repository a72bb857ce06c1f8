// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Connections, one after another, on which only the server sends: it greets
 * each client with the connection's number. MPA lets it do so only after the
 * client's ready-to-receive message, so a connection stalls if that is missed.
 */
#include <err.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rdma/rdma_verbs.h>

#define STALL_MS 20000

static void check(bool failed, const char *what)
{
	if (failed)
		err(1, "%s", what);
}

static struct rdma_cm_id *create_endpoint(const char *address, const char *port, int flags)
{
	struct rdma_addrinfo hints = { .ai_flags = flags, .ai_port_space = RDMA_PS_TCP };
	struct ibv_qp_init_attr attr = {
		.cap = { .max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
		.sq_sig_all = 1,
	};
	struct rdma_addrinfo *info;
	struct rdma_cm_id *id;

	check(rdma_getaddrinfo(address, port, &hints, &info), "rdma_getaddrinfo");
	check(rdma_create_ep(&id, info, NULL, &attr), "rdma_create_ep");
	rdma_freeaddrinfo(info);
	return id;
}

static struct ibv_mr *register_greeting(struct rdma_cm_id *id, int *greeting)
{
	struct ibv_mr *mr = rdma_reg_msgs(id, greeting, sizeof(*greeting));

	check(!mr, "rdma_reg_msgs");
	return mr;
}

static void release(struct rdma_cm_id *id, struct ibv_mr *mr)
{
	rdma_dereg_mr(mr);
	rdma_destroy_ep(id);
}

static void greet(struct rdma_cm_id *listener, int number)
{
	struct rdma_cm_event *goodbye;
	struct rdma_cm_id *id;
	struct ibv_mr *mr;
	struct ibv_wc wc;

	check(rdma_get_request(listener, &id), "rdma_get_request");
	mr = register_greeting(id, &number);
	check(rdma_accept(id, NULL), "rdma_accept");
	check(rdma_post_send(id, NULL, &number, sizeof(number), mr, 0), "rdma_post_send");
	check(rdma_get_send_comp(id, &wc) != 1, "rdma_get_send_comp");
	if (wc.status)
		errx(1, "greeting %d: %s", number, ibv_wc_status_str(wc.status));
	check(rdma_get_cm_event(id->channel, &goodbye), "rdma_get_cm_event");
	rdma_ack_cm_event(goodbye);
	release(id, mr);
}

static void be_greeted(struct rdma_cm_id *id, int number)
{
	struct pollfd arrival = { .fd = id->recv_cq_channel->fd, .events = POLLIN };
	int greeting = -1;
	struct ibv_mr *mr;
	struct ibv_wc wc;

	mr = register_greeting(id, &greeting);
	check(rdma_post_recv(id, NULL, &greeting, sizeof(greeting), mr), "rdma_post_recv");
	check(ibv_req_notify_cq(id->recv_cq, 0), "ibv_req_notify_cq");
	check(rdma_connect(id, NULL), "rdma_connect");
	if (poll(&arrival, 1, STALL_MS) != 1)
		errx(1, "connection %d stalled", number);
	check(rdma_get_recv_comp(id, &wc) != 1, "rdma_get_recv_comp");
	if (wc.status || greeting != number)
		errx(1, "connection %d got %d: %s", number, greeting, ibv_wc_status_str(wc.status));
	check(rdma_disconnect(id), "rdma_disconnect");
	release(id, mr);
}

int main(int argc, char **argv)
{
	struct rdma_cm_id *listener;
	int count, i;

	if (argc != 5 || (strcmp(argv[1], "serve") && strcmp(argv[1], "call")))
		errx(2, "usage: greeter serve|call ADDRESS PORT COUNT");
	count = atoi(argv[4]);

	if (!strcmp(argv[1], "serve")) {
		listener = create_endpoint(argv[2], argv[3], RAI_PASSIVE);
		check(rdma_listen(listener, 8), "rdma_listen");
		for (i = 0; i < count; i++)
			greet(listener, i);
		rdma_destroy_ep(listener);
	} else {
		for (i = 0; i < count; i++)
			be_greeted(create_endpoint(argv[2], argv[3], 0), i);
	}
	printf("%d greetings\n", count);
	return 0;
}
