/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The built-in RNIC: the engine, run over the kernel's TCP sockets. Commands,
 * doorbells and vectors are plain calls, and a bus address is a kernel pointer.
 *
 * Lock order: a runner's mutex, linger_mutex, the socket, a CPU's staging mutex,
 * the engine's locks.
 */
#ifndef WEFT_BUILTIN_RNIC_H
#define WEFT_BUILTIN_RNIC_H

#include <linux/bvec.h>
#include <net/tcp.h>

#include "../engine/engine.h"
#include "../weft.h"

struct weft_rnic_counters {
	u64 value[WEFT_RNIC_COUNTERS];
};

/* One RNIC, on one interface. */
struct weft_link {
	struct weft_device dev;
	struct weng eng;
	netdevice_tracker tracker;
	struct weft_rnic_counters __percpu *counters;
	struct work_struct eq_work;
	struct work_struct removal;	/* holds a reference to the device */
	/* By id. The driver issues one command at a time for these. */
	struct xarray ports;
	struct xarray streams;
	struct mutex linger_mutex;	/* guards the next two */
	struct list_head lingering;
	u32 nr_lingering;
};

/* Runs one queue pair: in a worker, or in the system call that rings its doorbell. */
struct weft_runner {
	struct weng_qp qp;
	struct work_struct work;
	struct work_struct unbound_work; /* the same, on whichever CPU has room */
	struct work_struct light_work;	/* the same, giving way to other classes */
	struct timer_list timer;
	u32 bulk_streak;		/* of large arrivals; under the socket's lock */
	struct mutex mutex;		/* held while it runs; guards the rest */
	struct weft_stream *stream;
	u32 last_burst_len;
};

/* A TCP connection: the driver's at first, then a queue pair's, and at last nobody's. */
struct weft_stream {
	struct weft_link *link;
	struct socket *sock;
	struct weng_source events;
	/* The socket's lock guards the rest. Its callbacks run under it. */
	struct weft_runner *runner;
	bool lingering;
	bool shut_down;
	int error;
	struct bio_vec unsent;		/* of the last burst; holds a page reference */
	u8 last_len;
	u8 last[WENG_LAST_FPDU_MAX];	/* what is to follow it: a Terminate */
	unsigned long linger_end;
	struct delayed_work linger_work;
	struct list_head linger_node;
};

/* A place to frame a burst in. */
struct weft_stage {
	struct weft_staging *owner;
	struct page *page;
	u32 offset;
	u32 room;
};

/* Kernel queue pairs, and lingering streams. */
extern struct workqueue_struct *weft_kernel_wq;
/* Processes' queue pairs, and bulk input. */
extern struct workqueue_struct *weft_unbound_wq;

static inline struct weft_link *to_link(struct weft_device *dev)
{
	return container_of(dev, struct weft_link, dev);
}

static inline struct weft_runner *to_runner(struct weng_qp *qp)
{
	return container_of(qp, struct weft_runner, qp);
}

/* link.c */
void weft_link_remove_soon(struct weft_device *dev);

/* rnic.c */
int weft_link_init(struct weft_link *link, struct net_device *netdev);

/* streaming.c */
int weft_streaming_command(struct weft_link *link, const struct weft_command *cmd,
			   struct weft_response *resp);

/* socket.c */
int weft_socket_set_option(struct socket *sock, int level, int name, int value);
void weft_socket_mark(struct socket *sock, const struct weft_marking *marking);
struct socket *weft_socket_bind(struct weft_link *link, const struct weft_cmd_open *open,
				int only_ifindex);
struct weft_stream *weft_stream_create(struct weft_link *link, struct socket *sock, u32 id);
void weft_socket_abort(struct socket *sock);
void weft_stream_destroy(struct weft_stream *stream);
u32 weft_stream_send_copy(struct weft_stream *stream, const void *data, u32 len);
int weft_stream_send_startup(struct weft_stream *stream, const struct weft_cmd_stream *cmd);
bool weft_stream_send_unsent(struct weft_stream *stream);
void weft_stream_shut_down(struct weft_stream *stream);

/* linger.c */
void weft_stream_linger(struct weft_stream *stream);
void weft_linger_end_all(struct weft_link *link);

/* runner.c */
int weft_runners_init(void);
void weft_runners_exit(void);
void weft_runner_doorbell(struct weft_runner *runner);
void weft_runner_run_elsewhere(struct weft_runner *runner);
void weft_runner_mark(struct weft_runner *runner, const struct weft_marking *marking);
void weft_runner_reset(struct weft_runner *runner);
int weft_runner_attach(struct weft_runner *runner, struct weft_stream *stream,
		       const struct weft_cmd_stream *cmd);

/* receive.c */
void weft_runner_input_arrived(struct weft_runner *runner, struct sock *sk);
void weft_runner_receive(struct weft_runner *runner, struct sock *sk);

/* staging.c */
void weft_staging_init(void);
void weft_staging_exit(void);
bool weft_stage_begin(struct weft_stage *stage, u32 wanted);
void weft_stage_end(struct weft_stage *stage, u32 used, struct bio_vec *burst);

#endif
