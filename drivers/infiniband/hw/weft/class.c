// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Traffic classes: from a consumer's service type and the table, to what the RNIC is told. */
#include "cm.h"

#define DEFAULT_WEIGHT	10
#define DSCP_SHIFT	2

void weft_classes_init(struct weft_device *dev)
{
	for (u32 i = 0; i < WEFT_CLASSES; i++)
		dev->classes[i] = (struct weft_class) {
			.dscp = WEFT_DSCP_KEEP,
			.weight = DEFAULT_WEIGHT,
		};
}

struct weft_marking weft_marking(const struct weft_device *dev, u8 service_type)
{
	u8 number = FIELD_GET(WEFT_SERVICE_CLASS, service_type);
	const struct weft_class *class = &dev->classes[number];

	return (struct weft_marking) {
		.priority = cpu_to_le32(class->priority),
		.tos = class->dscp == WEFT_DSCP_KEEP ? service_type : class->dscp << DSCP_SHIFT,
		.class = number,
	};
}

static int mark(struct weft_device *dev, enum weft_command_opcode opcode, u32 id, u8 service_type)
{
	struct weft_command cmd = { .marking = weft_marking(dev, service_type) };

	return weft_exec(dev, opcode, id, &cmd, NULL);
}

/* Connections that are still starting get their marking when they are attached. */
void weft_class_mark_anew(struct weft_device *dev, u8 number)
{
	struct weft_task *task;
	unsigned long id;

	lockdep_assert_held(&dev->cm.mutex);
	xa_for_each(&dev->listeners.objects, id, task) {
		u8 type = weft_service_type(container_of(task, struct weft_listener, task)->cm_id);

		if (FIELD_GET(WEFT_SERVICE_CLASS, type) == number)
			mark(dev, WEFT_CMD_MARK_LISTENER, id, type);
	}
	xa_for_each(&dev->conns.objects, id, task) {
		const struct weft_qp *qp = container_of(task, struct weft_conn, task)->qp;

		if (qp && FIELD_GET(WEFT_SERVICE_CLASS, qp->service_type) == number)
			mark(dev, WEFT_CMD_MARK_QP, qp->ibqp.qp_num, qp->service_type);
	}
}

int weft_class_set_weight(struct weft_device *dev, u8 number, u8 weight)
{
	struct weft_command cmd = {};
	int err;

	lockdep_assert_held(&dev->cm.mutex);
	for (u32 i = 0; i < WEFT_CLASSES; i++)
		cmd.weights[i] = i == number ? weight : dev->classes[i].weight;
	err = weft_exec(dev, WEFT_CMD_SET_WEIGHTS, 0, &cmd, NULL);
	if (!err)
		WRITE_ONCE(dev->classes[number].weight, weight);
	return err;
}

/* A class that was chosen for the queue pair outranks the one in its connection's type. */
void weft_qp_take_service_type(struct weft_qp *qp, u8 service_type)
{
	u8 kept = qp->class_chosen ? WEFT_SERVICE_CLASS : 0;

	qp->service_type = (qp->service_type & kept) | (service_type & ~kept);
}

int weft_qp_choose_class(struct weft_qp *qp, u8 number)
{
	struct weft_device *dev = to_weft(qp->ibqp.device);
	int err;

	if (number >= WEFT_CLASSES)
		return -EINVAL;

	weft_cm_lock(dev);
	qp->class_chosen = true;
	u8p_replace_bits(&qp->service_type, number, WEFT_SERVICE_CLASS);
	err = mark(dev, WEFT_CMD_MARK_QP, qp->ibqp.qp_num, qp->service_type);
	weft_cm_unlock(dev);
	return err ? -EIO : 0;
}
