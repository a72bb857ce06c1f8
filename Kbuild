# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# What a kernel tree would supply to the driver: its symbols and include paths.

ifneq ($(shell printf '%s\n' 6.12 $(VERSION).$(PATCHLEVEL) | sort -V | head -n 1),6.12)
$(error weft needs Linux 6.12 or later, and this is $(VERSION).$(PATCHLEVEL))
endif
# Cleaning reads no configuration, not even CONFIG_MODULES.
ifeq ($(CONFIG_MODULES):$(CONFIG_INFINIBAND_ADDR_TRANS),y:)
$(error weft needs a kernel with CONFIG_INFINIBAND and CONFIG_INFINIBAND_ADDR_TRANS)
endif

export CONFIG_INFINIBAND_WEFT := m
export CONFIG_INFINIBAND_WEFT_SCTP ?= $(if $(CONFIG_IP_SCTP),y)

subdir-ccflags-y := -I$(src)/include -I$(src)/include/uapi
subdir-ccflags-$(CONFIG_INFINIBAND_WEFT_SCTP) += -DCONFIG_INFINIBAND_WEFT_SCTP

obj-m := drivers/infiniband/hw/weft/
ifneq ($(CONFIG_INFINIBAND_WEFT_KUNIT_TEST),)
obj-m += kunit/
endif
# The Makefile links tools/testing/kverbs here.
obj-$(WEFT_KVERBS) += kverbs/
