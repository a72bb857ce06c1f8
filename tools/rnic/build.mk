# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Builds and installs weft-rnic, which needs only a C compiler and the C library.

RNIC := $(OUT)/weft-rnic
RNIC_SOURCES := $(wildcard tools/rnic/*.c drivers/infiniband/hw/weft/engine/*.c) \
		tools/lib/crc32c.c tools/lib/xarray.c
RNIC_OBJECTS := $(RNIC_SOURCES:%.c=$(OUT)/obj/%.o)
RNIC_CPPFLAGS := -D_GNU_SOURCE -DNDEBUG -Itools/include -Iinclude -Idrivers/infiniband/hw/weft
# The engine is written in the kernel's dialect.
RNIC_CFLAGS := -std=gnu11 -fno-strict-aliasing -fno-strict-overflow -fstack-protector-strong \
	       -Wno-sign-compare -Wno-missing-field-initializers

PROGRAMS += $(RNIC)
$(RNIC): $(RNIC_OBJECTS)
$(RNIC_OBJECTS): CPPFLAGS += $(RNIC_CPPFLAGS)
$(RNIC_OBJECTS): CFLAGS += $(RNIC_CFLAGS)

.PHONY: rnic install-rnic uninstall-rnic

rnic: $(RNIC)

install-rnic:
	install -D -t $(DESTDIR)$(PREFIX)/bin $(RNIC)
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/man/man1 tools/rnic/weft-rnic.1

uninstall-rnic:
	rm -f $(addprefix $(DESTDIR)$(PREFIX)/,bin/weft-rnic share/man/man1/weft-rnic.1)
