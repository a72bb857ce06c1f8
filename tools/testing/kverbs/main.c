// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Writing "CASE IPV4-ADDRESS [SIZE OPS]" to weft_kverbs in debugfs runs a case on
 * the device with that address. If the write fails, the log says why.
 */
#include <linux/debugfs.h>
#include <linux/inet.h>
#include <linux/module.h>

#include "kverbs.h"

#define PORT		7473
#define CASE(name)	{ #name, case_##name }

static const struct {
	const char *name;
	bool (*run)(struct rig *rig);
} cases[] = {
	CASE(atomic_context),
	CASE(atomics),
	CASE(count_cqs),
	CASE(count_pds),
	CASE(count_regions),
	CASE(count_srqs),
	CASE(dma_region),
	CASE(drain_connected),
	CASE(drain_unconnected),
	CASE(gaps),
	CASE(inline),
	CASE(late_gid),
	CASE(local_invalidate),
	CASE(read_invalidate),
	CASE(refusals),
	CASE(reset),
	CASE(send_invalidate),
	CASE(slab),
	CASE(srq),
	CASE(time_read),
	CASE(time_send),
	CASE(time_write),
	CASE(write_immediate),
};

static struct dentry *control;

unsigned int patience_s = 30;
module_param(patience_s, uint, 0444);
MODULE_PARM_DESC(patience_s, "How long a case waits for what must happen");

bool check(bool condition, const char *text, const char *function, int line)
{
	if (!condition)
		pr_info("weft_kverbs: %s, line %d: not %s\n", function, line, text);
	return condition;
}

static int run_command(struct rig *rig, const char *command)
{
	char name[32], address[16];

	if (sscanf(command, "%31s %15s %u %u", name, address, &rig->size, &rig->ops) < 2 ||
	    rig->size > BUFFER_SIZE)
		return -EINVAL;
	rig->address = (struct sockaddr_in) { AF_INET, htons(PORT), { in_aton(address) } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		if (!strcmp(name, cases[i].name)) {
			bool passed = rig_open(rig) && cases[i].run(rig);

			rig_close(rig);
			return passed ? 0 : -EIO;
		}
	}
	return -ENOENT;
}

static ssize_t control_write(struct file *file, const char __user *from, size_t length, loff_t *at)
{
	struct rig *rig = kvzalloc(sizeof(*rig), GFP_KERNEL);
	char command[80] = {};
	int err;

	if (!rig)
		return -ENOMEM;
	if (length >= sizeof(command) || copy_from_user(command, from, length))
		err = -EINVAL;
	else
		err = run_command(rig, command);
	kvfree(rig);
	return err ?: length;
}

static const struct file_operations control_ops = {
	.owner = THIS_MODULE,
	.write = control_write,
};

static int __init kverbs_init(void)
{
	control = debugfs_create_file("weft_kverbs", 0200, NULL, NULL, &control_ops);
	return PTR_ERR_OR_ZERO(control);
}

static void __exit kverbs_exit(void)
{
	debugfs_remove(control);
}

module_init(kverbs_init);
module_exit(kverbs_exit);
MODULE_DESCRIPTION("A kernel consumer of RDMA verbs, for weft's tests");
MODULE_LICENSE("Dual BSD/GPL");
