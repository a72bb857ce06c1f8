// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Registration with libibverbs, device contexts, mapping rings and ringing doorbells. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <infiniband/cmd_ioctl.h>
#include <infiniband/weftdv.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <util/udma_barrier.h>

#include "weft.h"

DECLARE_DRV_CMD(weft_get_context, IB_USER_VERBS_CMD_GET_CONTEXT, empty, weft_uresp_context);

/* For the verbs that return an object. */
void *weft_fail(int err, void *to_free)
{
	free(to_free);
	errno = err;
	return NULL;
}

int weft_map(struct ibv_context *context, const struct weft_umap *where, struct weft_map *map)
{
	void *addr = mmap(NULL, where->size, PROT_READ | PROT_WRITE, MAP_SHARED, context->cmd_fd,
			  where->offset);

	if (addr == MAP_FAILED)
		return errno;
	*map = (struct weft_map) { addr, where->size };
	return 0;
}

void weft_unmap(const struct weft_map *map)
{
	if (map->addr)
		munmap(map->addr, map->size);
}

struct weft_ring weft_ring_in(const struct weft_map *map, const struct weft_uring *where)
{
	return (struct weft_ring) { map->addr + where->offset, where->depth, where->stride };
}

/*
 * The command is laid out here, as libibverbs' builder costs as much as the call.
 * It fails only once the device has gone, and then the requests were flushed.
 */
static void ring_by_call(struct ibv_context *context, uint16_t object, uint16_t method,
			 uint32_t handle)
{
	union {
		struct ib_uverbs_ioctl_hdr hdr;
		char room[sizeof(struct ib_uverbs_ioctl_hdr) + sizeof(struct ib_uverbs_attr)];
	} cmd = { .hdr = {
		.length = sizeof(cmd),
		.object_id = object,
		.method_id = method,
		.num_attrs = 1,
		.driver_id = WEFT_DRIVER_ID,
	} };

	cmd.hdr.attrs[0] = (struct ib_uverbs_attr) {
		.attr_id = WEFT_ATTR_HANDLE,
		.data = handle,
	};
	ioctl(context->cmd_fd, RDMA_VERBS_IOCTL, &cmd);
}

/* Returns false if there is no page, or nobody behind it any more. */
static bool ring_on_page(struct ibv_context *context, const struct weft_ring *ring,
			 enum weft_doorbell kind, uint32_t id)
{
	__le32 *page = to_context(context)->doorbell;

	if (!page || weft_ring_load(&ring->header->flags) & WEFT_RING_LOST)
		return false;
	udma_to_device_barrier();
	__atomic_store_n(page, htole32(kind << WEFT_DOORBELL_KIND_SHIFT | id), __ATOMIC_RELAXED);
	return true;
}

void weft_qp_doorbell(struct ibv_qp *qp)
{
	if (!ring_on_page(qp->context, &to_qp(qp)->sq.ring, WEFT_DOORBELL_QP, qp->qp_num))
		ring_by_call(qp->context, UVERBS_OBJECT_QP, WEFT_METHOD_QP_DOORBELL, qp->handle);
}

void weft_srq_doorbell(struct ibv_srq *srq)
{
	if (!ring_on_page(srq->context, &to_srq(srq)->rq.ring, WEFT_DOORBELL_SRQ, to_srq(srq)->id))
		ring_by_call(srq->context, UVERBS_OBJECT_SRQ, WEFT_METHOD_SRQ_DOORBELL,
			     srq->handle);
}

static int weft_query_device(struct ibv_context *context,
			     const struct ibv_query_device_ex_input *input,
			     struct ibv_device_attr_ex *attr, size_t attr_size)
{
	struct ib_uverbs_ex_query_device_resp resp;
	size_t resp_size = sizeof(resp);
	int err = ibv_cmd_query_device_any(context, input, attr, attr_size, &resp, &resp_size);

	if (!err)
		snprintf(attr->orig_attr.fw_ver, sizeof(attr->orig_attr.fw_ver), "%llu",
			 (unsigned long long)resp.base.fw_ver);
	return err;
}

static int weft_query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attr)
{
	struct ibv_query_port cmd;

	return ibv_cmd_query_port(context, port, attr, &cmd, sizeof(cmd));
}

static void weft_free_context(struct ibv_context *ibcontext)
{
	struct weft_context *context = to_context(ibcontext);

	if (context->doorbell)
		munmap(context->doorbell, getpagesize());
	verbs_uninit_context(&context->ibv);
	free(context->qps);
	free(context);
}

static const struct verbs_context_ops context_ops = {
	.free_context = weft_free_context,
	.query_device_ex = weft_query_device,
	.query_port = weft_query_port,
};

static int context_map_doorbell(struct weft_context *context)
{
	const struct weft_umap where = { WEFT_DOORBELL_MAP_OFFSET, getpagesize() };
	struct weft_map map = {};
	int err = weft_map(&context->ibv.context, &where, &map);

	context->doorbell = map.addr;
	return err;
}

static int context_open(struct weft_context *context)
{
	struct weft_get_context_resp resp = {};
	struct ibv_device_attr_ex attr;
	struct ibv_get_context cmd;
	int err;

	err = ibv_cmd_get_context(&context->ibv, &cmd, sizeof(cmd), &resp.ibv_resp, sizeof(resp)) ?:
	      weft_query_device(&context->ibv.context, NULL, &attr, sizeof(attr));
	if (err)
		return err;

	pthread_rwlock_init(&context->numbers, NULL);
	context->max_qp = attr.orig_attr.max_qp;
	context->qps = calloc(context->max_qp + 1, sizeof(*context->qps));
	if (!context->qps)
		return ENOMEM;
	return resp.has_doorbell_page ? context_map_doorbell(context) : 0;
}

static struct verbs_context *weft_alloc_context(struct ibv_device *device, int cmd_fd,
						void *private_data)
{
	struct weft_context *context;
	int err;

	context = verbs_init_and_alloc_context(device, cmd_fd, context, ibv, WEFT_DRIVER_ID);
	if (!context)
		return NULL;
	err = context_open(context);
	if (err) {
		weft_free_context(&context->ibv.context);
		return weft_fail(err, NULL);
	}

	verbs_set_ops(&context->ibv, &context_ops);
	verbs_set_ops(&context->ibv, &weft_cq_ops);
	verbs_set_ops(&context->ibv, &weft_mr_ops);
	verbs_set_ops(&context->ibv, &weft_qp_ops);
	verbs_set_ops(&context->ibv, &weft_recv_ops);
	verbs_set_ops(&context->ibv, &weft_send_ops);
	return &context->ibv;
}

static struct verbs_device *weft_alloc_device(struct verbs_sysfs_dev *sysfs_dev)
{
	return calloc(1, sizeof(struct verbs_device));
}

static void weft_free_device(struct verbs_device *device)
{
	free(device);
}

static const struct verbs_match_ent match_table[] = { VERBS_DRIVER_ID(WEFT_DRIVER_ID), {} };

static const struct verbs_device_ops weft_device_ops = {
	.name = "weft",
	.match_min_abi_version = WEFT_ABI_VERSION,
	.match_max_abi_version = WEFT_ABI_VERSION,
	.match_table = match_table,
	.alloc_device = weft_alloc_device,
	.uninit_device = weft_free_device,
	.alloc_context = weft_alloc_context,
};

PROVIDER_DRIVER(weft, weft_device_ops);

int weftdv_set_traffic_class(struct ibv_qp *qp, unsigned int traffic_class)
{
	DECLARE_COMMAND_BUFFER(cmd, UVERBS_OBJECT_QP, WEFT_METHOD_QP_SET_CLASS, 2);

	if (verbs_get_device(qp->context->device)->ops != &weft_device_ops)
		return EOPNOTSUPP;
	fill_attr_in_obj(cmd, WEFT_ATTR_HANDLE, qp->handle);
	fill_attr_const_in(cmd, WEFT_ATTR_CLASS, traffic_class);
	return execute_ioctl(qp->context, cmd);
}
