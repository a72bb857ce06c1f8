# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

PROGRAMS += $(OUT)/weft-churn
$(OUT)/weft-churn: $(patsubst %.c,$(OUT)/obj/%.o,$(wildcard tools/testing/churn/*.c))
$(OUT)/weft-churn: LDLIBS += -lrdmacm -libverbs
