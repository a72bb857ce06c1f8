# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Compiles the engine's sources, unchanged, for user space. "run" calls this from
# the top of the checkout, with one of the variants below.

OUT := build/engine/$(VARIANT)
HERE := tools/testing/engine
DRIVER := drivers/infiniband/hw/weft

SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
checked-flags := -O1 $(SANITIZERS)

CC := $(or $($(VARIANT)-cc),gcc)
CPPFLAGS := -D_GNU_SOURCE -Itools/include -Iinclude -Iinclude/uapi -I$(DRIVER) -Ikunit
# The dialect and the warnings are the kernel's.
CFLAGS := -std=gnu11 -fno-strict-aliasing -fno-strict-overflow -g -Wall -Wextra -Werror \
	  -Wno-unused-parameter -Wno-sign-compare -Wno-missing-field-initializers \
	  $($(VARIANT)-flags)

objects = $(patsubst %.c,$(OUT)/obj/%.o,$(wildcard $(1)))
COMMON := $(call objects,$(DRIVER)/engine/*.c $(DRIVER)/startup.c tools/lib/*.c \
			 kunit/host*.c kunit/codec.c)
PROGRAMS := unit

.DELETE_ON_ERROR:
.PHONY: $(PROGRAMS)

$(PROGRAMS): %: $(OUT)/%

$(OUT)/unit: $(call objects,kunit/rig.c kunit/expect.c kunit/*_test.c $(HERE)/unit/*.c)

$(PROGRAMS:%=$(OUT)/%): $(COMMON)
	$(CC) $(CFLAGS) -o $@ $^

$(OUT)/obj/%.o: %.c $(HERE)/Makefile
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(shell find $(OUT)/obj -name '*.d' 2>/dev/null)
