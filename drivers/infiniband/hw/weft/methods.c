// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* weft's own system calls: the doorbells, and choosing a traffic class. */
#include <rdma/uverbs_std_types.h>

#include "weft.h"

#define UVERBS_MODULE_NAME weft
#include <rdma/uverbs_named_ioctl.h>

static int UVERBS_HANDLER(WEFT_METHOD_QP_DOORBELL)(struct uverbs_attr_bundle *attrs)
{
	struct ib_qp *qp = uverbs_attr_get_obj(attrs, WEFT_ATTR_HANDLE);
	struct weft_device *dev = to_weft(qp->device);

	dev->binding->user_doorbell(dev, qp->qp_num);
	return 0;
}

static int UVERBS_HANDLER(WEFT_METHOD_QP_SET_CLASS)(struct uverbs_attr_bundle *attrs)
{
	struct ib_qp *qp = uverbs_attr_get_obj(attrs, WEFT_ATTR_HANDLE);
	u8 class;

	return uverbs_get_const(&class, attrs, WEFT_ATTR_CLASS) ?:
	       weft_qp_choose_class(to_weft_qp(qp), class);
}

static int UVERBS_HANDLER(WEFT_METHOD_SRQ_DOORBELL)(struct uverbs_attr_bundle *attrs)
{
	struct ib_srq *srq = uverbs_attr_get_obj(attrs, WEFT_ATTR_HANDLE);
	struct weft_device *dev = to_weft(srq->device);

	dev->binding->doorbell(dev, WEFT_DOORBELL_SRQ, to_weft_srq(srq)->id);
	return 0;
}

DECLARE_UVERBS_NAMED_METHOD(WEFT_METHOD_QP_DOORBELL,
			    UVERBS_ATTR_IDR(WEFT_ATTR_HANDLE, UVERBS_OBJECT_QP,
					    UVERBS_ACCESS_READ, UA_MANDATORY));
DECLARE_UVERBS_NAMED_METHOD(WEFT_METHOD_QP_SET_CLASS,
			    UVERBS_ATTR_IDR(WEFT_ATTR_HANDLE, UVERBS_OBJECT_QP,
					    UVERBS_ACCESS_READ, UA_MANDATORY),
			    UVERBS_ATTR_CONST_IN(WEFT_ATTR_CLASS, u8, UA_MANDATORY));
DECLARE_UVERBS_NAMED_METHOD(WEFT_METHOD_SRQ_DOORBELL,
			    UVERBS_ATTR_IDR(WEFT_ATTR_HANDLE, UVERBS_OBJECT_SRQ,
					    UVERBS_ACCESS_READ, UA_MANDATORY));

ADD_UVERBS_METHODS(qp_methods, UVERBS_OBJECT_QP, &UVERBS_METHOD(WEFT_METHOD_QP_DOORBELL),
		   &UVERBS_METHOD(WEFT_METHOD_QP_SET_CLASS));
ADD_UVERBS_METHODS(srq_methods, UVERBS_OBJECT_SRQ, &UVERBS_METHOD(WEFT_METHOD_SRQ_DOORBELL));

const struct uapi_definition weft_methods[] = {
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_QP, &qp_methods),
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_SRQ, &srq_methods),
	{}
};
