// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A consumer that is slow to let go of a device. The test removes that device meanwhile. */
#include <linux/delay.h>
#include <rdma/ib_cache.h>

#include "kverbs.h"

#define STALL_MS	500

static DECLARE_COMPLETION(removing);
static DECLARE_COMPLETION(stalled);

static void on_remove(struct ib_device *device, void *data)
{
	complete(&removing);
	wait_for_completion(&stalled);
}

/* As rdma_cm, whose CPU stalls between letting go of the device and of its GID. */
bool case_late_gid(struct rig *rig)
{
	struct ib_client client = { .name = "weft_kverbs", .remove = on_remove };
	const struct ib_gid_attr *gid;
	bool removed;

	reinit_completion(&removing);
	reinit_completion(&stalled);
	if (!holds(!ib_register_client(&client)))
		return false;
	gid = rdma_get_gid_attr(rig->device, 1, 0);
	rdma_destroy_id(rig->listener);
	rig->listener = NULL;
	pr_info("weft_kverbs: holding the GID\n");
	removed = wait_for_completion_timeout(&removing, PATIENCE);

	preempt_disable();
	complete_all(&stalled);
	mdelay(STALL_MS);
	if (!IS_ERR(gid))
		rdma_put_gid_attr(gid);
	preempt_enable();

	ib_unregister_client(&client);
	return holds(!IS_ERR(gid)) && holds(removed);
}
