// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The files under /sys/class/infiniband/DEVICE/ that an administrator sets. */
#include <linux/string_helpers.h>

#include "cm.h"

#define TEXT_MAX	32

const char *const weft_transport_names[] = {
	[WEFT_TRANSPORT_TCP] = "tcp",
	[WEFT_TRANSPORT_SCTP] = "sctp",
};

struct weft_setting {
	struct device_attribute attr;
	size_t offset;			/* in struct weft_mpa_settings */
	u8 min;				/* each has two values: this, and one more */
};

static struct weft_device *settings_device(struct device *device)
{
	return rdma_device_to_drv_device(device, struct weft_device, ibdev);
}

static const char *trimmed(const char *buf, char copy[TEXT_MAX])
{
	return strscpy(copy, buf, TEXT_MAX) >= 0 ? strim(copy) : "";
}

/* The range's word leaves @value as it is. */
int weft_setting_parse(struct weft_device *dev, const struct attribute *attr, const char *buf,
		       const struct weft_range *range, u32 *value)
{
	char copy[TEXT_MAX];
	const char *text = trimmed(buf, copy);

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

static ssize_t transport_show(struct device *device, struct device_attribute *attr, char *buf)
{
	u8 kind = READ_ONCE(settings_device(device)->settings.transport);

	return sysfs_emit(buf, "%s\n", weft_transport_names[kind]);
}

static int transport_change(struct weft_device *dev, enum weft_transport_kind kind)
{
	int err;

	lockdep_assert_held(&dev->cm.mutex);
	if (kind == dev->settings.transport)
		return 0;
	if (!xa_empty(&dev->listeners.objects) || !xa_empty(&dev->conns.objects)) {
		ibdev_warn(&dev->ibdev,
			   "transport cannot change while anything listens or is connected; \"rdma resource show cm_id\" shows what does\n");
		return -EBUSY;
	}

	err = weft_exec(dev, WEFT_CMD_SET_TRANSPORT, kind, NULL, NULL);
	if (!err)
		WRITE_ONCE(dev->settings.transport, kind);
	else if (err == -EOPNOTSUPP)
		ibdev_warn(&dev->ibdev,
			   "this RNIC has no SCTP; that takes a link, and CONFIG_INFINIBAND_WEFT_SCTP\n");
	return err == -EAFNOSUPPORT ? -EPROTONOSUPPORT : err;
}

static ssize_t transport_store(struct device *device, struct device_attribute *attr,
			       const char *buf, size_t len)
{
	struct weft_device *dev = settings_device(device);
	char copy[TEXT_MAX];
	int kind, err;

	string_lower(copy, trimmed(buf, copy));
	kind = match_string(weft_transport_names, ARRAY_SIZE(weft_transport_names), copy);
	if (kind < 0) {
		ibdev_warn(&dev->ibdev, "transport must be tcp or sctp\n");
		return -EINVAL;
	}

	weft_cm_lock(dev);
	err = transport_change(dev, kind);
	weft_cm_unlock(dev);
	return err ?: len;
}
static DEVICE_ATTR_RW(transport);

static struct attribute *device_attrs[] = {
	&dev_attr_port_mapper.attr, &dev_attr_transport.attr, NULL
};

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
