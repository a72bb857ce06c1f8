/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* weft's tracepoints. The driver's trace.c has the helpers that they call. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM weft

#if !defined(_TRACE_WEFT_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_WEFT_H

#include <linux/tracepoint.h>
#include <linux/weft/terminate.h>

struct weft_conn;
struct weft_startup;

TRACE_EVENT(weft_conn_state,
	    TP_PROTO(const struct weft_conn *conn),
	    TP_ARGS(conn),
	    TP_STRUCT__entry(__string(device, conn_device_name(conn))
			     __string(state, state_names[conn->state])
			     __field(u32, conn)
			     __field(u32, qp)
			     __array(u8, local, sizeof(struct sockaddr_in6))
			     __array(u8, peer, sizeof(struct sockaddr_in6))),
	    TP_fast_assign(__assign_str(device);
			   __assign_str(state);
			   __entry->conn = conn->id;
			   __entry->qp = conn->qp ? conn->qp->ibqp.qp_num : 0;
			   copy_end(__entry->local, conn, &conn->local);
			   copy_end(__entry->peer, conn, &conn->remote);),
	    TP_printk("%s conn=%u qp=%u local=%pISpc peer=%pISpc state=%s", __get_str(device),
		      __entry->conn, __entry->qp, __entry->local, __entry->peer, __get_str(state))
);

TRACE_EVENT(weft_startup_frame,
	    TP_PROTO(const struct weft_conn *conn, const struct weft_startup *frame, bool sent),
	    TP_ARGS(conn, frame, sent),
	    TP_STRUCT__entry(__string(device, conn_device_name(conn))
			     __field(u32, conn)
			     __field(u16, ird)
			     __field(u16, ord)
			     __field(u16, private_len)
			     __field(u8, revision)
			     __field(u8, rtr)
			     __field(bool, sent)
			     __field(bool, reply)
			     __field(bool, reject)
			     __field(bool, crc)
			     __field(bool, markers)),
	    TP_fast_assign(__assign_str(device);
			   __entry->conn = conn->id;
			   __entry->ird = frame->ird;
			   __entry->ord = frame->ord;
			   __entry->private_len = frame->private_len;
			   __entry->revision = frame->revision;
			   __entry->rtr = frame->rtr;
			   __entry->sent = sent;
			   __entry->reply = frame->reply;
			   __entry->reject = frame->reject;
			   __entry->crc = frame->crc;
			   __entry->markers = frame->markers;),
	    TP_printk("%s conn=%u %s %s revision=%u crc=%u markers=%u reject=%u rtr=%u ird=%u ord=%u private=%u",
		      __get_str(device), __entry->conn, __entry->sent ? "sent" : "received",
		      __entry->reply ? "reply" : "request", __entry->revision, __entry->crc,
		      __entry->markers, __entry->reject, __entry->rtr, __entry->ird, __entry->ord,
		      __entry->private_len)
);

TRACE_EVENT(weft_terminate,
	    TP_PROTO(const char *device, u32 qp, u32 cause),
	    TP_ARGS(device, qp, cause),
	    TP_STRUCT__entry(__string(device, device)
			     __field(u32, qp)
			     __field(bool, received)
			     __field(u8, layer)
			     __field(u8, type)
			     __field(u8, code)),
	    TP_fast_assign(__assign_str(device);
			   __entry->qp = qp;
			   __entry->received = (cause & WEFT_CAUSE_ORIGIN) == WEFT_CAUSE_PEER;
			   __entry->layer = weft_terminate_layer(cause);
			   __entry->type = weft_terminate_type(cause);
			   __entry->code = weft_terminate_code(cause);),
	    TP_printk("%s qp=%u %s " WEFT_TERMINATE_FORMAT, __get_str(device), __entry->qp,
		      __entry->received ? "received" : "sent", __entry->layer, __entry->type,
		      __entry->code)
);

/* Addresses are left out: a kernel consumer's are the kernel's own. */
DECLARE_EVENT_CLASS(weft_send_entry,
		    TP_PROTO(const char *device, u32 qp, u32 index,
			     const struct weft_send_entry *sqe),
		    TP_ARGS(device, qp, index, sqe),
		    TP_STRUCT__entry(__string(device, device)
				     __string(opcode, opcode_name(sqe->opcode))
				     __field(u32, qp)
				     __field(u32, index)
				     __field(u32, length)
				     __field(u32, stag)
				     __field(u8, flags)),
		    TP_fast_assign(__assign_str(device);
				   __assign_str(opcode);
				   __entry->qp = qp;
				   __entry->index = index;
				   __entry->length = le32_to_cpu(sqe->length);
				   __entry->stag = le32_to_cpu(sqe->stag);
				   __entry->flags = sqe->flags;),
		    TP_printk("%s qp=%u tag=%u %s length=%u stag=%#x flags=%#x", __get_str(device),
			      __entry->qp, __entry->index, __get_str(opcode), __entry->length,
			      __entry->stag, __entry->flags)
);

DECLARE_EVENT_CLASS(weft_cq_entry,
		    TP_PROTO(const char *device, const struct weft_cq_entry *cqe),
		    TP_ARGS(device, cqe),
		    TP_STRUCT__entry(__string(device, device)
				     __string(opcode, opcode_name(cqe->opcode))
				     __string(status, status_name(cqe->status))
				     __field(u32, qp)
				     __field(u32, tag)
				     __field(u32, length)
				     __field(u32, cause)),
		    TP_fast_assign(__assign_str(device);
				   __assign_str(opcode);
				   __assign_str(status);
				   __entry->qp = le32_to_cpu(cqe->qp);
				   __entry->tag = le32_to_cpu(cqe->tag);
				   __entry->length = le32_to_cpu(cqe->length);
				   __entry->cause = le32_to_cpu(cqe->cause);),
		    TP_printk("%s qp=%u tag=%u %s length=%u cause=%#x: %s", __get_str(device),
			      __entry->qp, __entry->tag, __get_str(opcode), __entry->length,
			      __entry->cause, __get_str(status))
);

/* The driver sees kernel consumers, on any RNIC. */
DEFINE_EVENT(weft_send_entry, weft_post,
	     TP_PROTO(const char *device, u32 qp, u32 index, const struct weft_send_entry *sqe),
	     TP_ARGS(device, qp, index, sqe));

DEFINE_EVENT(weft_cq_entry, weft_poll,
	     TP_PROTO(const char *device, const struct weft_cq_entry *cqe),
	     TP_ARGS(device, cqe));

/* The built-in RNIC sees all of its queue pairs. */
DEFINE_EVENT(weft_send_entry, weft_request,
	     TP_PROTO(const char *device, u32 qp, u32 index, const struct weft_send_entry *sqe),
	     TP_ARGS(device, qp, index, sqe));

DEFINE_EVENT(weft_cq_entry, weft_completion,
	     TP_PROTO(const char *device, const struct weft_cq_entry *cqe),
	     TP_ARGS(device, cqe));

#endif

#include <trace/define_trace.h>
