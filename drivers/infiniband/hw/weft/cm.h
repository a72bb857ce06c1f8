/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Connections through iw_cm. No operation waits for the network: each sets a
 * connection's state, and events and deadlines carry it on from there.
 * Everything here runs under the device's cm.mutex, unless it says otherwise.
 */
#ifndef WEFT_CM_H
#define WEFT_CM_H

#include <rdma/iw_cm.h>
#include <rdma/rdma_cm.h>

#include "weft.h"

/* Each bounds a whole step, so that a peer gains nothing by trickling. */
#define WEFT_STARTUP_TIMEOUT_S	10	/* the connect, a Request, a Reply, the RTR */
#define WEFT_DECISION_TIMEOUT_S	60	/* a consumer's accept or reject */
#define WEFT_CLOSE_TIMEOUT_S	5	/* a graceful close */
/* When iw_cm or the RNIC has no memory or no slot for the moment. */
#define WEFT_RETRY_DELAY	msecs_to_jiffies(10)

#define WEFT_TOO_MUCH_PRIVATE_DATA \
	"it sent over 255 octets of private data; Linux takes no more, so have it send less"
#define WEFT_DEVICE_GOES "the device is being removed; add it again"
#define WEFT_RNIC_REFUSED \
	"the RNIC could not take it; check the free memory, and that the device still works"

enum weft_conn_state {
	WEFT_CONN_CONNECTING,
	WEFT_CONN_AWAIT_REPLY,
	WEFT_CONN_AWAIT_REQUEST,
	WEFT_CONN_ANNOUNCING,		/* iw_cm has yet to take the request */
	WEFT_CONN_UNDECIDED,
	WEFT_CONN_AWAIT_RTR,		/* established, as far as the consumer knows */
	WEFT_CONN_ESTABLISHED,		/* the one state without a deadline */
	WEFT_CONN_CLOSING,
	WEFT_CONN_DONE,
};

/* What the device's worker runs: a listener or a connection. */
struct weft_task {
	struct weft_device *dev;
	void (*step)(struct weft_task *task);
	struct list_head node;
	struct timer_list timer;	/* makes it ready */
};

struct weft_listener {
	struct weft_task task;
	struct iw_cm_id *cm_id;
	/* The RNIC's listeners: with a port mapper, on the mapped port and the real one. */
	u32 ids[2];
	u32 nr_ids;
};

struct weft_conn {
	struct weft_task task;
	u32 id;				/* also its stream's, and iw_cm's provider_data */
	enum weft_conn_state state;
	unsigned long deadline;
	bool has_stream;		/* that is not attached to the queue pair yet */
	struct iw_cm_id *cm_id;		/* referenced */
	struct weft_qp *qp;
	struct weft_listener *listener;	/* while it is unannounced */
	struct list_head node;
	struct weft_address local;
	struct weft_address remote;
	struct weft_offer offer;
	u8 service_type;		/* of its id, or of its listener's */
	/* The peer's frame. */
	struct weft_startup frame;
	u32 received;
	u8 input[WEFT_STARTUP_MAX_LEN];
	/* An initiator's private data, kept for a second attempt. */
	u8 private_len;
	u8 private_data[WEFT_PRIVATE_DATA_MAX];
};

/*
 * rdma_cm offers a wildcard listen, and a connect to a loopback address, to the
 * devices of every namespace. Only its own id, the context of iw_cm's, tells
 * whose it is. That id also keeps the namespace alive while we open a socket.
 */
static inline bool weft_cm_id_is_foreign(const struct iw_cm_id *cm_id)
{
	const struct rdma_cm_id *id = cm_id->context;

	return !net_eq(id->route.addr.dev_addr.net, READ_ONCE(to_weft(cm_id->device)->net));
}

static inline u8 weft_service_type(const struct iw_cm_id *cm_id)
{
	return cm_id->tos_set ? cm_id->tos : 0;
}

static inline bool weft_qp_has_stopped(const struct weft_qp *qp)
{
	return READ_ONCE(qp->state) == IB_QPS_ERR || READ_ONCE(qp->stopped);
}

static inline bool weft_conn_is_sctp(const struct weft_conn *conn)
{
	return conn->offer.settings.transport == WEFT_TRANSPORT_SCTP;
}

static inline bool weft_conn_is_overdue(const struct weft_conn *conn)
{
	return time_after_eq(jiffies, conn->deadline);
}

/* task.c. Only running and ending need the mutex. */
void weft_cm_setup(struct weft_cm *cm);
void weft_cm_lock(struct weft_device *dev);
void weft_cm_unlock(struct weft_device *dev);
void weft_task_init(struct weft_task *task, struct weft_device *dev,
		    void (*step)(struct weft_task *task));
void weft_task_kick(struct weft_task *task);
void weft_task_kick_id(struct weft_table *table, u32 id);
void weft_task_run(struct weft_task *task);
void weft_task_end(struct weft_task *task);

/* conn.c. These two are called without the mutex. */
void weft_cm_wind_down(struct weft_device *dev);
void weft_cm_drain(struct weft_device *dev);

struct weft_conn *weft_conn_create(struct weft_device *dev);
int weft_conn_adopt(struct weft_conn *conn, struct iw_cm_id *cm_id,
		    const struct iw_cm_conn_param *param);
void weft_conn_enter(struct weft_conn *conn, enum weft_conn_state state);
void weft_conn_finish(struct weft_conn *conn);
int weft_conn_report(struct weft_conn *conn, enum iw_cm_event_type type, int status);
void weft_conn_explain(struct weft_conn *conn, int err, const char *what);
void weft_conn_complain(struct weft_conn *conn, int err, const char *what);

/* stream.c */
int weft_address_from_sockaddr(const struct sockaddr_storage *from, struct weft_address *to);
void weft_address_to_sockaddr(const struct weft_device *dev, const struct weft_address *from,
			      struct sockaddr_storage *to);
int weft_open_describe(const struct iw_cm_id *cm_id, const struct sockaddr_storage *local,
		       struct weft_cmd_open *open);
int weft_stream_exec_for_ends(struct weft_conn *conn, enum weft_command_opcode opcode,
			      struct weft_command *cmd, struct weft_response *resp);
int weft_stream_send_frame(struct weft_conn *conn, const struct weft_startup *frame);
int weft_stream_read_frame(struct weft_conn *conn, bool reply);
int weft_stream_attach(struct weft_conn *conn, const struct weft_mpa_terms *terms,
		       const struct weft_startup *reply);
void weft_stream_end(struct weft_conn *conn, bool gracefully);

/* connect.c, accept.c and listen.c. The iw_cm operations take the mutex themselves. */
int weft_connect(struct iw_cm_id *cm_id, struct iw_cm_conn_param *param);
void weft_initiator_step(struct weft_conn *conn);

int weft_accept(struct iw_cm_id *cm_id, struct iw_cm_conn_param *param);
int weft_reject(struct iw_cm_id *cm_id, const void *private_data, u8 private_len);
int weft_responder_take(struct weft_listener *listener, u32 listener_id);
void weft_responder_step(struct weft_conn *conn);

int weft_create_listen(struct iw_cm_id *cm_id, int backlog);
int weft_destroy_listen(struct iw_cm_id *cm_id);

#endif
