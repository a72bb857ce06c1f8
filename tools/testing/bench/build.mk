# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

PROGRAMS += $(OUT)/weft-bench
$(OUT)/weft-bench: $(patsubst %.c,$(OUT)/obj/%.o,$(wildcard tools/testing/bench/*.c))
$(OUT)/weft-bench: LDLIBS += -lrdmacm -libverbs
