# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

LIAR_OBJECT := $(OUT)/obj/tools/testing/liar/liar.o

PROGRAMS += $(OUT)/weft-rnic-liar
$(OUT)/weft-rnic-liar: $(RNIC_OBJECTS) $(LIAR_OBJECT)
$(OUT)/weft-rnic-liar: LDFLAGS += \
	-Wl,--wrap=command_run,--wrap=weng_cq_push,--wrap=weng_eq_deliver,--wrap=interrupts_deliver
$(LIAR_OBJECT): CPPFLAGS += $(RNIC_CPPFLAGS) -Itools/rnic
$(LIAR_OBJECT): CFLAGS += $(RNIC_CFLAGS)
