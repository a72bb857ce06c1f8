/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The built-in RNIC: the engine, run over the kernel's sockets. Commands,
 * doorbells and vectors are plain calls, and a bus address is a kernel pointer.
 *
 * Lock order: a runner's mutex, the transport's mutexes, the socket, a CPU's staging
 * mutex, the engine's locks.
 */
#ifndef WEFT_BUILTIN_RNIC_H
#define WEFT_BUILTIN_RNIC_H

#include <linux/bvec.h>
#include <net/sock.h>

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
	/* The driver issues one command at a time for these three. The tables are by id. */
	const struct weft_transport *transport;
	struct xarray ports;
	struct xarray streams;
	/* TCP's. */
	struct mutex linger_mutex;	/* guards the next two */
	struct list_head lingering;
	u32 nr_lingering;
	/* SCTP's. */
	atomic_t nr_associations;
	struct mutex sctp_mutex;	/* guards the rest, and what waits at each port */
	struct list_head associations;
	struct list_head strangers;	/* those of them that have yet to be of use */
	u32 nr_strangers;
};

/* Runs one queue pair: in a worker, or in the system call that rings its doorbell. */
struct weft_runner {
	struct weng_qp qp;
	struct work_struct work;
	struct work_struct unbound_work; /* the same, on whichever CPU has room */
	struct work_struct light_work;	/* the same, giving way to other classes */
	struct timer_list timer;
	struct mutex mutex;		/* held while it runs; guards the rest */
	struct weft_stream *stream;
	u32 last_burst_len;
};

/* A listener. Each transport embeds this and the next in objects of its own. */
struct weft_port {
	struct weft_link *link;
	struct weng_source events;
};

/* A connection: the driver's at first, then a queue pair's, and at last nobody's. */
struct weft_stream {
	struct weft_link *link;
	const struct weft_transport *transport;
	struct weng_source events;
	struct weft_runner *runner;	/* under a lock of the transport's */
};

/* One of DDP's lower layers. Everything here may sleep. */
struct weft_transport {
	/* For the commands of these names. A new port or stream puts itself in its table. */
	int (*listen)(struct weft_link *link, u32 id, const struct weft_cmd_open *open);
	void (*mark_listener)(struct weft_port *port, const struct weft_marking *marking);
	void (*unlisten)(struct weft_port *port);
	int (*accept)(struct weft_port *port, u32 id, struct weft_response *resp);
	int (*connect)(struct weft_link *link, u32 id, const struct weft_cmd_open *open);
	int (*query)(struct weft_stream *stream, struct weft_response *resp);
	int (*send)(struct weft_stream *stream, const struct weft_cmd_stream *cmd);
	int (*receive)(struct weft_stream *stream, u8 *data, u32 wanted);
	void (*end)(struct weft_stream *stream, bool gracefully);

	/* The rest are called under the runner's mutex. */
	void (*attach)(struct weft_stream *stream, struct weft_runner *runner,
		       const struct weft_cmd_stream *cmd);
	void (*mark)(struct weft_stream *stream, const struct weft_marking *marking);
	/* Sends one burst, and catches up with the input. */
	void (*exchange)(struct weft_stream *stream, struct weng_burst *burst);
	/* A graceful close has sent everything. */
	void (*finish)(struct weft_stream *stream);
	/* The queue pair has stopped. Its Terminate, if it has one, leaves with the stream. */
	void (*detach)(struct weft_stream *stream);
};

/* A place to frame a burst in. */
struct weft_stage {
	struct weft_staging *owner;
	struct weft_runner *runner;
	struct weng_burst *burst;
	struct page *page;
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

/* Has @send frame and send a burst, unless other traffic classes come first. */
static __always_inline void weft_take_turn(struct weft_stream *stream, struct weng_burst *burst,
					   void (*send)(struct weft_stream *, struct weng_burst *))
{
	struct weng_qp *qp = &stream->runner->qp;
	bool arbitrated = weng_arbitrates(qp->eng);

	*burst = (struct weng_burst) {};
	if (unlikely(arbitrated) && !weng_turn_begin(qp, ktime_get_ns()))
		return;
	send(stream, burst);
	if (unlikely(arbitrated))
		weng_turn_end(qp, burst, ktime_get_ns());
}

/* link.c */
void weft_link_remove_soon(struct weft_device *dev);

/* rnic.c */
int weft_link_init(struct weft_link *link, struct net_device *netdev);

/* streaming.c */
int weft_port_register(struct weft_port *port, struct weft_link *link, u32 id);
int weft_stream_register(struct weft_stream *stream, struct weft_link *link, u32 id);
int weft_streaming_command(struct weft_link *link, const struct weft_command *cmd,
			   struct weft_response *resp);

/* socket.c */
bool weft_address_is_for_all_devices(const struct weft_address *address);
int weft_socket_set_option(struct socket *sock, int level, int name, int value);
void weft_socket_mark(struct socket *sock, const struct weft_marking *marking);
void weft_socket_adopt(struct socket *sock, const struct weft_marking *marking);
struct socket *weft_socket_create(struct weft_link *link, int protocol,
				  const struct weft_cmd_open *open);
int weft_socket_bind(struct weft_link *link, struct socket *sock, const struct weft_address *local);
int weft_socket_connect(struct weft_link *link, struct socket *sock,
			const struct weft_address *remote);
int weft_socket_get_ends(struct socket *sock, struct weft_address *local,
			 struct weft_address *remote);
void weft_socket_abort(struct socket *sock);

/* runner.c */
int weft_runners_init(void);
void weft_runners_exit(void);
void weft_runner_doorbell(struct weft_runner *runner);
void weft_runner_run_elsewhere(struct weft_runner *runner);
void weft_runner_mark(struct weft_runner *runner, const struct weft_marking *marking);
void weft_runner_reset(struct weft_runner *runner);
int weft_runner_attach(struct weft_runner *runner, struct weft_stream *stream,
		       const struct weft_cmd_stream *cmd);

/* staging.c */
void weft_staging_init(void);
void weft_staging_exit(void);
bool weft_stage_begin(struct weft_stage *stage, struct weft_runner *runner,
		      struct weng_burst *burst, u32 wanted);
void weft_stage_end(struct weft_stage *stage, struct bio_vec *unsent);

/* tcp/ */
extern const struct weft_transport weft_tcp;
void weft_tcp_end_all(struct weft_link *link);

/* sctp/ */
#ifdef CONFIG_INFINIBAND_WEFT_SCTP
int weft_sctp_init(void);
void weft_sctp_exit(void);
int weft_sctp_choose(struct weft_link *link);
void weft_sctp_end_all(struct weft_link *link);
#else
static inline int weft_sctp_init(void) { return 0; }
static inline void weft_sctp_exit(void) {}
static inline int weft_sctp_choose(struct weft_link *link) { return -EOPNOTSUPP; }
static inline void weft_sctp_end_all(struct weft_link *link) {}
#endif

#endif
