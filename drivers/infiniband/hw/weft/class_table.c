// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The files under /sys/class/infiniband/DEVICE/classes/. A group of attributes is
 * only one folder deep, so "classes" is a kobject. The core gives each network
 * namespace its own copy of a device, and only a class interface hears of those.
 */
#include "cm.h"

#define MAX_DSCP	63

struct class_file {
	struct kobj_attribute attr;
	u8 number;
};

static struct weft_device *folder_device(const struct kobject *folder)
{
	return to_weft(rdma_device_to_ibdev(kobj_to_dev(folder->parent)));
}

static u8 file_number(const struct kobj_attribute *attr)
{
	return container_of(attr, struct class_file, attr)->number;
}

static struct weft_class *file_class(const struct kobject *folder,
				     const struct kobj_attribute *attr)
{
	return &folder_device(folder)->classes[file_number(attr)];
}

static ssize_t dscp_show(struct kobject *folder, struct kobj_attribute *attr, char *buf)
{
	u32 dscp = READ_ONCE(file_class(folder, attr)->dscp);

	return dscp == WEFT_DSCP_KEEP ? sysfs_emit(buf, "keep\n") : sysfs_emit(buf, "%u\n", dscp);
}

static ssize_t priority_show(struct kobject *folder, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", READ_ONCE(file_class(folder, attr)->priority));
}

static ssize_t weight_show(struct kobject *folder, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", READ_ONCE(file_class(folder, attr)->weight));
}

static ssize_t marking_store(struct weft_device *dev, u8 number, u32 *field, u32 value, size_t len)
{
	weft_cm_lock(dev);
	WRITE_ONCE(*field, value);
	weft_class_mark_anew(dev, number);
	weft_cm_unlock(dev);
	return len;
}

static ssize_t dscp_store(struct kobject *folder, struct kobj_attribute *attr, const char *buf,
			  size_t len)
{
	static const struct weft_range range = { .max = MAX_DSCP, .word = "keep" };
	struct weft_device *dev = folder_device(folder);
	u32 dscp = WEFT_DSCP_KEEP;

	return weft_setting_parse(dev, &attr->attr, buf, &range, &dscp) ?:
	       marking_store(dev, file_number(attr), &file_class(folder, attr)->dscp, dscp, len);
}

static ssize_t priority_store(struct kobject *folder, struct kobj_attribute *attr, const char *buf,
			      size_t len)
{
	struct weft_device *dev = folder_device(folder);
	const struct weft_range range = { .max = dev->max_priority };
	u32 priority;

	return weft_setting_parse(dev, &attr->attr, buf, &range, &priority) ?:
	       marking_store(dev, file_number(attr), &file_class(folder, attr)->priority, priority,
			     len);
}

static ssize_t weight_store(struct kobject *folder, struct kobj_attribute *attr, const char *buf,
			    size_t len)
{
	static const struct weft_range range = { .min = 1, .max = WEFT_MAX_WEIGHT };
	struct weft_device *dev = folder_device(folder);
	u32 weight;
	int err;

	err = weft_setting_parse(dev, &attr->attr, buf, &range, &weight);
	if (err)
		return err;
	weft_cm_lock(dev);
	err = weft_class_set_weight(dev, file_number(attr), weight);
	weft_cm_unlock(dev);
	return err ?: len;
}

static const struct kobj_attribute class_attrs[] = {
	__ATTR_RW(dscp), __ATTR_RW(priority), __ATTR_RW(weight),
};

#define CLASS_FILES	ARRAY_SIZE(class_attrs)

/* The folder of one class, which all devices share. */
static struct class_folder {
	char name[2];
	struct class_file files[CLASS_FILES];
	struct attribute *attrs[CLASS_FILES + 1];
	struct attribute_group group;
} class_folders[WEFT_CLASSES];

static const struct attribute_group *class_groups[WEFT_CLASSES + 1];

static void class_folder_init(struct class_folder *folder, u8 number)
{
	for (u32 i = 0; i < CLASS_FILES; i++) {
		folder->files[i] = (struct class_file) { class_attrs[i], number };
		folder->attrs[i] = &folder->files[i].attr.attr;
	}
	folder->name[0] = '0' + number;
	folder->group = (struct attribute_group) { .name = folder->name, .attrs = folder->attrs };
	class_groups[number] = &folder->group;
}

static bool is_ours(struct device *device)
{
	return rdma_device_to_ibdev(device)->ops.driver_id == WEFT_RDMA_DRIVER;
}

/* The driver core ignores a failure here. The device then works with the default table. */
static int table_add(struct device *device)
{
	struct kobject *folder;

	if (!is_ours(device))
		return 0;
	folder = kobject_create_and_add("classes", &device->kobj);
	if (!folder || sysfs_create_groups(folder, class_groups)) {
		kobject_put(folder);
		dev_warn(device, "no memory for its classes folder; add the device again\n");
		return -ENOMEM;
	}
	dev_set_drvdata(device, folder);
	return 0;
}

static void table_remove(struct device *device)
{
	struct kobject *folder = dev_get_drvdata(device);

	if (!is_ours(device) || !folder)
		return;
	kobject_del(folder);
	kobject_put(folder);
	dev_set_drvdata(device, NULL);
}

static struct class_interface interface = { .add_dev = table_add, .remove_dev = table_remove };

/* The core does not export its class, but every device that it allocates knows it. */
int weft_class_table_init(void)
{
	struct weft_device *sample = ib_alloc_device(weft_device, ibdev);

	if (!sample)
		return -ENOMEM;
	interface.class = sample->ibdev.dev.class;
	ib_dealloc_device(&sample->ibdev);

	for (u32 i = 0; i < WEFT_CLASSES; i++)
		class_folder_init(&class_folders[i], i);
	return class_interface_register(&interface);
}

void weft_class_table_exit(void)
{
	class_interface_unregister(&interface);
}
