# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The module has its own copy of the engine, which is bound to its host at link time.
obj-$(CONFIG_INFINIBAND_WEFT_KUNIT_TEST) += weft_kunit.o

# In a kernel tree, this folder is inside the driver's.
weft-dir := $(src)/..$(if $(KBUILD_EXTMOD),/drivers/infiniband/hw/weft)
weft-engine := $(basename $(notdir $(wildcard $(weft-dir)/engine/*.c)))
weft-tests := $(basename $(notdir $(wildcard $(src)/*.c)))

weft_kunit-y := $(weft-tests:%=%.o) $(weft-engine:%=engine-%.o) driver-startup.o
ccflags-y += -I$(weft-dir) -DNOTRACE

$(obj)/engine-%.o: $(weft-dir)/engine/%.c FORCE
	$(call if_changed_rule,cc_o_c)

$(obj)/driver-%.o: $(weft-dir)/%.c FORCE
	$(call if_changed_rule,cc_o_c)
