# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

PROGRAMS += $(OUT)/greeter
$(OUT)/greeter: $(OUT)/obj/tools/testing/greeter/greeter.o
$(OUT)/greeter: LDLIBS += -lrdmacm -libverbs
