# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

PROGRAMS += $(OUT)/verbs-shim.so
$(OUT)/verbs-shim.so: tools/testing/shim/verbs_shim.c
$(OUT)/verbs-shim.so: LDFLAGS += -shared -fPIC
# Python finds both libraries' own functions through this one.
$(OUT)/verbs-shim.so: LDLIBS += -Wl,--no-as-needed -lrdmacm -libverbs
