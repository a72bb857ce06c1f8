# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

PROGRAMS += $(OUT)/weft-verbs
$(OUT)/weft-verbs: $(patsubst %.c,$(OUT)/obj/%.o,$(wildcard tools/testing/verbs/*.c))
$(OUT)/weft-verbs: LDLIBS += -lrdmacm -libverbs -pthread
