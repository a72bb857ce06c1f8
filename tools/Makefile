# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Builds the user programs. It is run from the top of the checkout, by
# scripts/build for the guests and by "make provider" and "make rnic" on a server.
#
# A folder of tools/testing adds programs with a file build.mk:
#
#   PROGRAMS += $(OUT)/example
#   $(OUT)/example: $(OUT)/obj/tools/testing/example/main.o
#   $(OUT)/example: LDLIBS += -lrdmacm -libverbs

OUT := build/tools
PREFIX ?= /usr/local
CFLAGS := -O2 -g -Wall -Wextra -Wno-unused-parameter -Werror
CPPFLAGS := -Iinclude/uapi

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: all

PROGRAMS :=
include tools/provider.mk tools/rnic/build.mk $(wildcard tools/testing/*/build.mk)

all: $(PROGRAMS) $(if $(PROVIDER_OBJECTS),provider)

$(PROGRAMS):
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o %.c,$^) $(LDLIBS)

$(OUT)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(shell find $(OUT)/obj -name '*.d' 2>/dev/null)
