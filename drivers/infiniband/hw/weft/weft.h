/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The driver's objects. It reaches an RNIC only through struct weft_binding.
 *
 * Lock order: cm.mutex, an EQ's lock, then cm.ready_lock, or a CQ's and a work queue's.
 */
#ifndef WEFT_H
#define WEFT_H

#include <linux/bitfield.h>
#include <linux/if_ether.h>
#include <linux/ratelimit.h>
#include <linux/weft/pci.h>
#include <linux/weft/ring.h>
#include <linux/xarray.h>
#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>
#include <rdma/weft-abi.h>
#include <trace/events/weft.h>

#include "compat.h"
#include "startup.h"

#define WEFT_RDMA_DRIVER	((enum rdma_driver_id)WEFT_DRIVER_ID)
/* The bits of a consumer's service type that name its traffic class. */
#define WEFT_SERVICE_CLASS	0xe0
#define WEFT_DSCP_KEEP		U32_MAX

struct weft_conn;
struct weft_device;

/* Memory that the RNIC can reach, contiguous at its bus address. */
struct weft_buffer {
	void *cpu;
	u64 bus;
	size_t size;
	bool mappable;			/* by a process, through this entry */
	struct rdma_user_mmap_entry entry;
	/* The binding's. */
	struct sg_table pieces;
	u32 aperture;
};

/* How one kind of RNIC is attached to the driver. */
struct weft_binding {
	bool maps_whole_pages;		/* so a buffer must share none with other memory */
	bool is_link;			/* "rdma link delete" may remove it */
	/* These may sleep. */
	void (*command)(struct weft_device *dev, const struct weft_command *cmd,
			struct weft_response *resp);
	/* Gives a buffer its bus address, and takes it away. */
	int (*map)(struct weft_device *dev, struct weft_buffer *buffer);
	void (*unmap)(struct weft_device *dev, struct weft_buffer *buffer);
	/* A QP's doorbell, rung by a system call that can do the work itself. */
	void (*user_doorbell)(struct weft_device *dev, u32 qp);
	/* The interface is going, or changes its namespace. Called under the RTNL. */
	void (*interface_moved)(struct weft_device *dev);
	/* Stops the RNIC for good: no vector is raised afterwards. */
	void (*release)(struct weft_device *dev);
	/* These may be called in any context. */
	void (*doorbell)(struct weft_device *dev, enum weft_doorbell kind, u32 id);
	/* The RNIC has broken the interface's rules. */
	void (*distrust)(struct weft_device *dev, const char *why);
};

struct weft_eq {
	struct weft_buffer *buffer;
	struct weft_ring ring;
	/* Guards consumer, and is held while the handlers of its events run. */
	spinlock_t lock;
	u32 consumer;
	u64 interrupts;
};

enum weft_driver_counter {
	WEFT_COUNT_CONNECTS,
	WEFT_COUNT_ACCEPTS,
	WEFT_COUNT_REJECTS_SENT,
	WEFT_COUNT_REJECTS_RECEIVED,
	WEFT_COUNT_STARTUP_ERRORS,
	WEFT_COUNT_STARTUP_TIMEOUTS,
	WEFT_COUNT_REVISION_FALLBACKS,
	WEFT_COUNT_STARTUP_OVERFLOWS,
	WEFT_COUNT_LIMIT_REFUSALS,
	WEFT_COUNT_CONNECTS_REFUSED,
	WEFT_COUNT_ACCESS_ERRORS,
	WEFT_COUNT_REMOTE_ACCESS_ERRORS,
	WEFT_COUNT_RECEIVE_ERRORS,
	WEFT_COUNT_PROTOCOL_ERRORS,
	WEFT_COUNT_LOCAL_ERRORS,
	WEFT_DRIVER_COUNTERS
};

/* Ids are handed out in a cycle, so that a late event seldom meets a new owner. */
struct weft_table {
	struct xarray objects;
	u32 next;
	u32 max;
	const char *what;
};

struct weft_cm {
	struct work_struct work;
	/* Guards the next four, every listener and connection, and each queue pair's state. */
	struct mutex mutex;
	unsigned int noio;
	struct list_head ended;		/* tasks to free */
	struct list_head unannounced;	/* passive connections that no consumer knows of */
	u32 nr_unannounced;
	spinlock_t ready_lock;		/* guards the rest; busy is set without it */
	struct list_head ready;		/* tasks to run */
	bool busy;			/* the mutex's holder will see to them */
};

/* A row of the administrator's table. */
struct weft_class {
	u32 dscp;
	u32 priority;
	u8 weight;
};

/* What a setting accepts. */
struct weft_range {
	u32 min;
	u32 max;
	const char *word;		/* besides those numbers, or NULL */
};

struct weft_device {
	struct ib_device ibdev;
	/* The binding sets these. */
	const struct weft_binding *binding;
	struct net_device *netdev;	/* held until release */
	struct net *net;		/* whose consumers may use it; not held */
	u32 max_vectors;
	phys_addr_t doorbell_base;
	u32 doorbell_pages;		/* without any, processes make a system call */

	struct weft_eq *eqs;
	u32 nr_eqs;
	struct weft_mpa_settings settings;
	struct weft_class classes[WEFT_CLASSES]; /* written under cm.mutex */
	u32 max_priority;
	struct ida doorbell_ida;
	bool was_up;			/* under the RTNL */
	bool registered;		/* every consumer has been shown it */
	bool dying;
	bool lost;			/* the RNIC has died */
	struct work_struct loss_work;

	atomic_long_t ring_bytes;	/* that processes can map */
	atomic64_t last_pd;		/* numbers are never used twice */
	atomic_t nr_pds;
	atomic_t nr_mrs;
	atomic_t nr_mws;
	struct weft_table cqs;
	struct weft_table srqs;
	struct weft_table qps;
	struct weft_table listeners;
	struct weft_table conns;

	struct weft_cm cm;

	atomic64_t counters[WEFT_DRIVER_COUNTERS];
	/* One each, so that peers cannot drown what an administrator waits for. */
	struct ratelimit_state setup_log;
	struct ratelimit_state listen_log;
	struct ratelimit_state qp_log;
};

struct weft_ucontext {
	struct ib_ucontext ibucontext;
	u16 doorbell_page;		/* or 0 */
};

struct weft_pd {
	struct ib_pd ibpd;
	u64 id;
};

struct weft_cq {
	struct ib_cq ibcq;
	u32 id;
	u32 vector;
	struct mutex resize_mutex;	/* guards the next two */
	struct weft_buffer *buffer;
	u32 arms_served;		/* since the RNIC was lost */
	/* The rest serves kernel consumers. */
	struct xarray qps;		/* by number */
	spinlock_t lock;		/* guards the rest */
	struct weft_ring ring;
	u32 consumer;
	u32 arms;
	bool ever_armed;
};

/* A posted receive, or a link in the list of free tags. */
struct weft_tag {
	u64 wr_id;
	u32 next_free;
	u32 length;
};

/* A queue pair's receive queue, or a shared one. */
struct weft_rq {
	struct weft_ring ring;
	u32 max_sge;
	/* The rest serves kernel consumers. */
	spinlock_t lock;		/* guards the rest */
	u32 producer;
	u32 completed;
	struct weft_tag *tags;
	u16 *posted;			/* the tag of each entry, out of the RNIC's reach */
	u32 first_free;
};

struct weft_srq {
	struct ib_srq ibsrq;
	u32 id;
	u32 limit;
	struct weft_buffer *buffer;
	struct weft_rq rq;
};

/* Our own record of a send ring's entry. */
struct weft_request {
	u64 wr_id;
	u32 signals_before;		/* so that no signalled one can be passed over */
	u8 opcode;
	bool signalled;
};

struct weft_sq {
	struct weft_ring ring;
	/* The rest serves kernel consumers. */
	u8 flags;			/* that every entry gets */
	/* These two are set under the CQ's lock. */
	u32 polled;			/* entries before this are free */
	u32 signals_polled;
	spinlock_t lock;		/* guards the rest */
	u32 producer;
	u32 signals;
	struct weft_request *requests;
};

struct weft_qp {
	struct ib_qp ibqp;
	struct weft_buffer *buffer;
	struct weft_sq sq;
	struct weft_rq rq;
	bool is_user;
	kuid_t owner;
	struct pid *process;
	refcount_t refs;		/* iw_cm's, and one until destruction */
	struct completion released;

	/* Written by the event handler. */
	bool got_first_fpdu;
	bool stopped;
	u32 cause;

	enum ib_qp_state state;
	bool retiring;			/* it is being reset or destroyed */
	bool used;			/* it has been given to a connection */
	struct weft_conn *conn;
	u32 conn_id;
	u8 service_type;
	bool class_chosen;		/* by the consumer, for this queue pair */
	u8 revision;			/* of MPA; 0 until it has had a connection */
	u8 transport;
	struct weft_mpa_terms terms;
	struct weft_address local;
	struct weft_address peer;
};

struct weft_mr {
	struct ib_mr ibmr;
	struct ib_umem *umem;		/* of a user region */
	int access;
	struct weft_buffer *extents;	/* of a fast region */
	u32 nr_extents;
	u32 max_extents;
};

struct weft_mw {
	struct ib_mw ibmw;
};

#define to_weft(ptr)		container_of(ptr, struct weft_device, ibdev)
#define to_weft_ucontext(ptr)	container_of(ptr, struct weft_ucontext, ibucontext)
#define to_weft_pd(ptr)		container_of(ptr, struct weft_pd, ibpd)
#define to_weft_cq(ptr)		container_of(ptr, struct weft_cq, ibcq)
#define to_weft_srq(ptr)	container_of(ptr, struct weft_srq, ibsrq)
#define to_weft_qp(ptr)		container_of(ptr, struct weft_qp, ibqp)
#define to_weft_mr(ptr)		container_of(ptr, struct weft_mr, ibmr)

static inline void weft_count(struct weft_device *dev, enum weft_driver_counter counter)
{
	atomic64_inc(&dev->counters[counter]);
}

/* The room behind an entry's fixed part, for SGEs or inline payload. */
static inline u32 weft_sq_room(const struct weft_sq *sq)
{
	return sq->ring.stride - sizeof(struct weft_send_entry);
}

/* The records of the entries before it can be read. */
static inline u32 weft_sq_producer(const struct weft_sq *sq)
{
	return smp_load_acquire(&sq->producer); /* pairs with sq_post_one() */
}

/* If so, all that the RNIC ever wrote can be read. */
static inline bool weft_is_lost(const struct weft_device *dev)
{
	return smp_load_acquire(&dev->lost); /* pairs with weft_device_lose() */
}

/* main.c */
extern struct workqueue_struct *weft_wq;

/* device.c */
int weft_device_register(struct weft_device *dev, const char *name, struct device *dma_device);
int weft_exec(struct weft_device *dev, enum weft_command_opcode opcode, u32 id,
	      struct weft_command *cmd, struct weft_response *resp);
int weft_refuse(struct weft_device *dev, const char *what, u64 limit);
int weft_table_reserve(struct weft_device *dev, struct weft_table *table, u32 *id);
void weft_table_publish(struct weft_table *table, u32 id, void *object);
void weft_table_withdraw(struct weft_device *dev, struct weft_table *table, u32 id, u32 vector);
void weft_table_recycle(struct weft_device *dev, struct weft_table *table, u32 id, u32 vector);
__printf(3, 4)
void weft_log(struct weft_device *dev, struct ratelimit_state *limit, const char *format, ...);

/* port.c */
extern const struct ib_device_ops weft_port_ops;
extern struct notifier_block weft_netdev_notifier;
void weft_port_init(struct weft_device *dev);
void weft_port_catch_up(struct net_device *netdev, const struct net *net);
void weft_tell_consumers(struct weft_device *dev, enum ib_event_type type);

/* context.c */
extern const struct ib_device_ops weft_context_ops;
__le16 weft_doorbell_page(struct ib_udata *udata);

/* loss.c */
void weft_loss_init(struct weft_device *dev);
void weft_loss_doorbell(struct weft_device *dev, u32 qp);
void weft_device_lose(struct weft_device *dev);

/* settings.c */
extern const char *const weft_transport_names[];
void weft_settings_init(struct weft_device *dev);
int weft_setting_parse(struct weft_device *dev, const struct attribute *attr, const char *buf,
		       const struct weft_range *range, u32 *value);

/* class.c */
void weft_classes_init(struct weft_device *dev);
struct weft_marking weft_marking(const struct weft_device *dev, u8 service_type);
void weft_class_mark_anew(struct weft_device *dev, u8 number);
int weft_class_set_weight(struct weft_device *dev, u8 number, u8 weight);
void weft_qp_take_service_type(struct weft_qp *qp, u8 service_type);
int weft_qp_choose_class(struct weft_qp *qp, u8 number);

/* class_table.c */
int weft_class_table_init(void);
void weft_class_table_exit(void);

/* resource.c */
int weft_fill_res_qp(struct sk_buff *msg, struct ib_qp *ibqp);

/* counters.c */
extern const struct ib_device_ops weft_counter_ops;

/* buffer.c */
struct weft_buffer *weft_buffer_create(struct weft_device *dev, size_t size,
				       struct ib_udata *udata, struct weft_umap *map);
void weft_buffer_destroy(struct weft_device *dev, struct weft_buffer *buffer);
int weft_buffer_mmap(struct ib_ucontext *ucontext, struct vm_area_struct *vma);
void weft_buffer_mmap_free(struct rdma_user_mmap_entry *entry);
void weft_ring_shape(struct weft_ring *ring, u32 entries, u32 stride);
size_t weft_ring_bytes(const struct weft_ring *ring);
void weft_ring_place(struct weft_ring *ring, const struct weft_buffer *buffer, size_t offset,
		     struct weft_ring_desc *desc, struct weft_uring *uring);
int weft_udata_reply(struct ib_udata *udata, const void *reply, size_t size);

/* methods.c */
extern const struct uapi_definition weft_methods[];

/* eq.c */
int weft_eqs_create(struct weft_device *dev, u32 nr_vectors);
void weft_eqs_free(struct weft_device *dev);
void weft_interrupt(struct weft_device *dev, u32 vector);
void weft_eq_sync(struct weft_device *dev, u32 vector);
void weft_eq_inject(struct weft_device *dev, u32 vector, const struct weft_event_entry *event);

/* cq.c */
extern const struct ib_device_ops weft_cq_ops;
void weft_cq_event(struct weft_cq *cq, enum weft_event_type type);
void weft_cq_lose(struct weft_cq *cq);

/* poll.c */
extern const u8 weft_wc_statuses[WEFT_WC_STATUS_COUNT];
int weft_poll_cq(struct ib_cq *ibcq, int wanted, struct ib_wc *wc);
int weft_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags how);
int weft_cq_join(struct weft_cq *cq, struct weft_qp *qp);
void weft_cq_leave(struct weft_cq *cq, struct weft_qp *qp);
void weft_cq_purge(struct weft_cq *cq, struct weft_qp *qp);

/* rq.c */
extern const struct ib_device_ops weft_rq_ops;
int weft_rq_init(struct weft_rq *rq, u32 max_wr, u32 max_sge, bool is_user);
void weft_rq_forget(struct weft_rq *rq);
void weft_rq_cleanup(struct weft_rq *rq);
bool weft_rq_oldest(struct weft_rq *rq, __le32 *tag);
bool weft_rq_release(struct weft_qp *qp, struct weft_cq_entry *cqe, u64 *wr_id);
void weft_srq_limit_reached(struct weft_srq *srq);
void weft_sges_fill(struct weft_sge *to, const struct ib_sge *from, u32 count);

/* qp.c */
extern const struct ib_device_ops weft_qp_ops;
void weft_qp_event(struct weft_qp *qp, enum weft_event_type type, u32 cause);
void weft_qp_abort(struct weft_qp *qp);
struct ib_qp *weft_qp_get(struct ib_device *ibdev, int id);
void weft_qp_put(struct ib_qp *ibqp);

/* post.c */
void weft_sq_forget(struct weft_sq *sq);
int weft_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		   const struct ib_send_wr **bad_wr);

/* mr.c */
extern const struct ib_device_ops weft_mr_ops;
u8 weft_access_from_ib(int access);

/* cause.c */
void weft_cause_record(struct weft_qp *qp, u32 cause);
enum ib_event_type weft_cause_event(u32 cause);

#endif
