# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Compiles the engine's sources, unchanged, for user space. "run" calls this from
# the top of the checkout, with one of the variants below.

OUT := build/engine/$(VARIANT)
HERE := tools/testing/engine
DRIVER := drivers/infiniband/hw/weft

SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
checked-flags := -O1 $(SANITIZERS)
fast-flags := -O2 -DNDEBUG
counted-flags := -O0 --coverage
fuzzed-flags := -O1 $(SANITIZERS)
fuzzed-cc := clang
s390x-flags := -O2 -static
s390x-cc := s390x-linux-gnu-gcc

CC := $(or $($(VARIANT)-cc),gcc)
CPPFLAGS := -D_GNU_SOURCE -Itools/include -Iinclude -Iinclude/uapi -I$(DRIVER) -Ikunit
# The dialect and the warnings are the kernel's.
CFLAGS := -std=gnu11 -fno-strict-aliasing -fno-strict-overflow -g -Wall -Wextra -Werror \
	  -Wno-unused-parameter -Wno-sign-compare -Wno-missing-field-initializers \
	  $($(VARIANT)-flags)

objects = $(patsubst %.c,$(OUT)/obj/%.o,$(wildcard $(1)))
PRODUCT := $(call objects,$(DRIVER)/engine/*.c $(DRIVER)/startup.c)
HOST := $(call objects,tools/lib/*.c kunit/host*.c kunit/codec.c)
SCRIPT := $(call objects,$(addprefix $(HERE)/fuzz/,script.c handshake.c guard.c peer.c \
						   chunks.c consumer.c commands.c))
FUZZERS := $(patsubst $(HERE)/fuzz/target_%.c,fuzz-%,$(wildcard $(HERE)/fuzz/target_*.c))
# The device's fuzzer brings its own options, random numbers and network.
RNIC := $(call objects,$(filter-out $(addprefix %/,main.c options.c random.c server.c tcp.c), \
				    $(wildcard tools/rnic/*.c)))
DEVICE := $(call objects,$(HERE)/device/*.c)
HOSTED := unit model bench $(FUZZERS)
PROGRAMS := $(HOSTED) fuzz-device

.DELETE_ON_ERROR:
.PHONY: $(PROGRAMS)

$(PROGRAMS): %: $(OUT)/%

$(OUT)/unit: $(call objects,kunit/rig.c kunit/expect.c kunit/*_test.c $(HERE)/unit/*.c)
$(OUT)/model: $(call objects,$(HERE)/model/*.c)
$(OUT)/bench: $(call objects,$(HERE)/bench.c)
$(FUZZERS:%=$(OUT)/%): $(OUT)/fuzz-%: $(OUT)/obj/$(HERE)/fuzz/target_%.o $(SCRIPT)
$(HOSTED:%=$(OUT)/%): $(HOST)
$(OUT)/fuzz-device: $(DEVICE) $(RNIC) $(call objects,tools/lib/crc32c.c tools/lib/xarray.c)
$(DEVICE): CPPFLAGS += -Itools/rnic
$(RNIC): CPPFLAGS += -Dclock_gettime=fuzzed_clock -Dwarnx=fuzzed_warning

ifeq ($(VARIANT),fuzzed)
# Only the product's own branches guide the search.
$(PRODUCT) $(RNIC): CFLAGS += -fsanitize=fuzzer-no-link
LDFLAGS := -fsanitize=fuzzer
else
$(FUZZERS:%=$(OUT)/%) $(OUT)/fuzz-device: $(call objects,$(HERE)/fuzz/replay.c)
endif

$(PROGRAMS:%=$(OUT)/%): $(PRODUCT)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

$(OUT)/obj/%.o: %.c $(HERE)/Makefile
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(shell find $(OUT)/obj -name '*.d' 2>/dev/null)
