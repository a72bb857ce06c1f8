// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What "rdma resource show qp -dd" adds to a queue pair's line. */
#include <net/netlink.h>

#include "cm.h"

static int put_address(struct sk_buff *msg, const struct weft_qp *qp, const char *name,
		       const struct weft_address *address)
{
	char text[sizeof("[ffff:ffff:ffff:ffff:ffff:ffff:255.255.255.255]:65535")];
	struct sockaddr_storage end;

	weft_address_to_sockaddr(to_weft(qp->ibqp.device), address, &end);
	snprintf(text, sizeof(text), "%pISpc", &end);
	return rdma_nl_put_driver_string(msg, name, text);
}

static const char *rtr_name(u8 rtr)
{
	if (rtr == WEFT_RTR_WRITE)
		return "write";
	if (rtr == WEFT_RTR_READ)
		return "read";
	return rtr ? "send" : "none";
}

static int put_connection(struct sk_buff *msg, const struct weft_qp *qp)
{
	const struct weft_mpa_terms *terms = &qp->terms;
	u8 flags = terms->flags;

	if (!qp->revision)
		return 0;
	return put_address(msg, qp, "local", &qp->local) ?:
	       put_address(msg, qp, "peer", &qp->peer) ?:
	       rdma_nl_put_driver_string(msg, "role",
					 flags & WEFT_MPA_RESPONDER ? "responder" : "initiator") ?:
	       rdma_nl_put_driver_string(msg, "transport", weft_transport_names[qp->transport]) ?:
	       rdma_nl_put_driver_u32(msg, "mpa-revision", qp->revision) ?:
	       rdma_nl_put_driver_u32(msg, "crc", !!(flags & WEFT_MPA_CRC)) ?:
	       rdma_nl_put_driver_u32(msg, "tx-markers", !!(flags & WEFT_MPA_TX_MARKERS)) ?:
	       rdma_nl_put_driver_u32(msg, "rx-markers", !!(flags & WEFT_MPA_RX_MARKERS)) ?:
	       rdma_nl_put_driver_string(msg, "rtr", rtr_name(terms->rtr)) ?:
	       rdma_nl_put_driver_u32(msg, "ird", terms->ird) ?:
	       rdma_nl_put_driver_u32(msg, "ord", terms->ord);
}

static int put_queues(struct sk_buff *msg, const struct weft_qp *qp)
{
	struct weft_marking marking = weft_marking(to_weft(qp->ibqp.device), qp->service_type);

	return rdma_nl_put_driver_u32(msg, "class", marking.class) ?:
	       rdma_nl_put_driver_u32_hex(msg, "tos", marking.tos) ?:
	       rdma_nl_put_driver_u32(msg, "sq-depth", qp->sq.ring.depth) ?:
	       rdma_nl_put_driver_u32(msg, "rq-depth", qp->rq.ring.depth);
}

static int put_terminate(struct sk_buff *msg, u32 cause)
{
	u32 origin = cause & WEFT_CAUSE_ORIGIN;
	char code[sizeof("15/15/ff")];

	if (!cause)
		return 0;
	snprintf(code, sizeof(code), WEFT_TERMINATE_FORMAT, weft_terminate_layer(cause),
		 weft_terminate_type(cause), weft_terminate_code(cause));
	if (origin == WEFT_CAUSE_LOST)
		return rdma_nl_put_driver_string(msg, "lost", code);
	return rdma_nl_put_driver_string(msg, origin == WEFT_CAUSE_PEER ? "terminate-received" :
									  "terminate-sent", code);
}

/* The core may call this after destroy_qp, so it reads no ring. */
int weft_fill_res_qp(struct sk_buff *msg, struct ib_qp *ibqp)
{
	struct nlattr *table = nla_nest_start(msg, RDMA_NLDEV_ATTR_DRIVER);
	const struct weft_qp *qp = to_weft_qp(ibqp);
	int err;

	if (!table)
		return -EMSGSIZE;
	/* Anyone can ask, so this does not wait for cm.mutex. Old and new values may mix. */
	err = data_race(put_connection(msg, qp) ?: put_queues(msg, qp) ?:
			put_terminate(msg, qp->cause));
	if (err)
		nla_nest_cancel(msg, table);
	else
		nla_nest_end(msg, table);
	return err;
}
