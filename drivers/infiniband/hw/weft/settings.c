// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The files under /sys/class/infiniband/DEVICE/ that an administrator sets. */
#include <rdma/iw_cm.h>

#include "weft.h"

struct weft_setting {
	struct device_attribute attr;
	size_t offset;			/* in struct weft_mpa_settings */
	u8 min;				/* each has two values: this, and one more */
};

static struct weft_device *settings_device(struct device *device)
{
	return rdma_device_to_drv_device(device, struct weft_device, ibdev);
}

/* The range's word leaves @value as it is. */
int weft_setting_parse(struct weft_device *dev, const struct attribute *attr, const char *buf,
		       const struct weft_range *range, u32 *value)
{
	char copy[32];
	const char *text = strscpy(copy, buf) >= 0 ? strim(copy) : "";

	if (range->word && !strcasecmp(text, range->word))
		return 0;
	if (!kstrtou32(text, strncasecmp(text, "0x", 2) ? 10 : 16, value) &&
	    *value >= range->min && *value <= range->max)
		return 0;
	ibdev_warn(&dev->ibdev, "%s must be %s%s%u %s %u\n", attr->name, range->word ?: "",
		   range->word ? " or " : "", range->min,
		   range->max == range->min + 1 ? "or" : "to", range->max);
	return -EINVAL;
}

static int switch_parse(struct weft_device *dev, const struct device_attribute *attr,
			const char *buf, u32 min, u32 *value)
{
	const struct weft_range range = { .min = min, .max = min + 1 };

	return weft_setting_parse(dev, &attr->attr, buf, &range, value);
}

static u8 *mpa_field(struct device *device, const struct weft_setting *setting)
{
	return (u8 *)&settings_device(device)->settings + setting->offset;
}

static ssize_t mpa_show(struct device *device, struct device_attribute *attr, char *buf)
{
	const struct weft_setting *setting = container_of(attr, struct weft_setting, attr);

	return sysfs_emit(buf, "%u\n", READ_ONCE(*mpa_field(device, setting)));
}

static ssize_t mpa_store(struct device *device, struct device_attribute *attr, const char *buf,
			 size_t len)
{
	const struct weft_setting *setting = container_of(attr, struct weft_setting, attr);
	u32 value;
	int err;

	err = switch_parse(settings_device(device), attr, buf, setting->min, &value);
	if (err)
		return err;
	WRITE_ONCE(*mpa_field(device, setting), value);
	return len;
}

static struct weft_setting crc = {
	__ATTR(crc, 0644, mpa_show, mpa_store), offsetof(struct weft_mpa_settings, crc), 0
};

static struct weft_setting markers = {
	__ATTR(markers, 0644, mpa_show, mpa_store), offsetof(struct weft_mpa_settings, markers), 0
};

static struct weft_setting revision = {
	__ATTR(revision, 0644, mpa_show, mpa_store), offsetof(struct weft_mpa_settings, revision), 1
};

static struct weft_setting peer_to_peer = {
	__ATTR(peer_to_peer, 0644, mpa_show, mpa_store),
	offsetof(struct weft_mpa_settings, peer_to_peer), 0
};

static struct attribute *mpa_attrs[] = {
	&crc.attr.attr, &markers.attr.attr, &revision.attr.attr, &peer_to_peer.attr.attr, NULL
};

static const struct attribute_group mpa_group = { .name = "mpa", .attrs = mpa_attrs };

static ssize_t port_mapper_show(struct device *device, struct device_attribute *attr, char *buf)
{
	u32 flags = READ_ONCE(settings_device(device)->ibdev.iw_driver_flags);

	return sysfs_emit(buf, "%u\n", !(flags & IW_F_NO_PORT_MAP));
}

static ssize_t port_mapper_store(struct device *device, struct device_attribute *attr,
				 const char *buf, size_t len)
{
	struct weft_device *dev = settings_device(device);
	u32 on;
	int err;

	err = switch_parse(dev, attr, buf, 0, &on);
	if (err)
		return err;
	WRITE_ONCE(dev->ibdev.iw_driver_flags, on ? 0 : IW_F_NO_PORT_MAP);
	return len;
}
static DEVICE_ATTR_RW(port_mapper);

static struct attribute *device_attrs[] = { &dev_attr_port_mapper.attr, NULL };
static const struct attribute_group device_group = { .attrs = device_attrs };

void weft_settings_init(struct weft_device *dev)
{
	dev->settings = (struct weft_mpa_settings) { .crc = 1, .revision = 2, .peer_to_peer = 1 };
	dev->ibdev.iw_driver_flags = IW_F_NO_PORT_MAP;
	weft_classes_init(dev);

	/*
	 * The ops have room for one group, which the core puts behind its own. A
	 * group added after registration would be missing in other namespaces.
	 */
	dev->ibdev.ops.device_group = &device_group;
	dev->ibdev.groups[2] = &mpa_group;
}
