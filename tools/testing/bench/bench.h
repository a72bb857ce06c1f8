/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * weft-bench times one kind of operation between a client and a server
 * process on one machine. Each of the two has its own copy of all state.
 */
#ifndef BENCH_H
#define BENCH_H

#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <infiniband/verbs.h>
#include <netinet/in.h>

#define MAX_CHAIN	64
#define MAX_SGES	32

/* What a test moves, and so what is checked after it. */
enum flow {
	FLOW_TO_SERVER	= 1,
	FLOW_TO_CLIENT	= 2,
	FLOW_COUNTER	= 4,
};

/* What the client must know of the server. */
struct rendezvous {
	struct sockaddr_in address;
	uint64_t source;
	uint64_t sink;
	uint32_t rkey;
};

struct transport {
	/* The server listens, and fills in the rendezvous for the client. */
	void (*open)(void);
	void (*connect)(void);
	void (*disconnect)(void);
};

struct test {
	const char *name;
	const struct transport *transport;
	/* Returns when all @ops operations have taken effect at both ends. */
	void (*run)(long ops);
	/* The server's part, if it has one. */
	void (*serve)(long ops);
	unsigned int flow;
	enum ibv_wr_opcode opcode;
};

/* The usage text in options.c describes these. */
struct options {
	const struct test *test;
	struct in_addr address;
	const char *netns;
	long size;
	long offset;
	long sges;
	long connections;
	long chain;
	long depth;
	long signal_each;
	long srq;
	long tos;
	long first_tos;
	long percentile;
	long ops;
	long time_ms;
	long sctp;
	long corrupt;
};

/*
 * Each end sends from a source and receives into a sink. Both are rings of
 * slots: a run's nth message goes from slot n to slot n, modulo their number.
 */
struct payload {
	char *memory;
	size_t len_bytes;
	char *source;
	char *sink;
	/* Room for the messages that only say "done" or "go on". */
	char *note;
	long slots;
	size_t slot_bytes;
	/* The client's slots are in opt.sges pieces, the server's in one. */
	int pieces;
};

/* What the last round showed, besides its time. */
struct findings {
	/* The first connection's operations for each of the last one's, while both ran. */
	double lead;
	long round_trip_p99_ns;
};

extern struct findings findings;
extern struct options opt;
extern struct rendezvous rendezvous;
extern struct payload payload;
extern bool is_server;

extern const struct transport tcp_transport;
extern const struct transport verbs_transport;

static inline const char *end_name(void)
{
	return is_server ? "server" : "client";
}

static inline bool payload_arrives(void)
{
	return opt.test->flow & (is_server ? FLOW_TO_SERVER : FLOW_TO_CLIENT);
}

static inline long min_long(long a, long b)
{
	return a < b ? a : b;
}

static inline long max_long(long a, long b)
{
	return a > b ? a : b;
}

static inline long round_up(long value, long unit)
{
	return (value + unit - 1) / unit * unit;
}

/* options.c */
void options_parse(int argc, char **argv);

/* payload.c */
void payload_create(void);
struct ibv_sge payload_piece(char *ring, long slot, int piece);
void payload_prepare(void);
void payload_verify(long ops);

/* system.c */
void check(long status, const char *what);
void *need(void *object, const char *what);
long clock_ns(void);
long idle_ns(void);
long free_bytes(void);
void enter_netns(const char *name);

/* tcp.c */
void tcp_receive_all(int fd, void *data, size_t len_bytes);
void tcp_send_all(int fd, const void *data, size_t len_bytes);
void tcp_stream_run(long ops);
void tcp_stream_serve(long ops);
void tcp_echo_run(long ops);
void tcp_echo_serve(long ops);

/* stream.c */
void stream_run(long ops);
void stream_serve(long ops);
void echo_run(long ops);
void echo_serve(long ops);

/* objects.c */
void register_run(long ops);
void reregister_run(long ops);
void window_run(long ops);
void resize_cq_run(long ops);
void create_pd_run(long ops);
void create_cq_run(long ops);
void create_qp_run(long ops);

#endif
