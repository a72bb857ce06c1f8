# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

define HELP
On a server:
  make [KDIR=DIR]                  build weft.ko for the running kernel, or another
  make provider RDMA_CORE=DIR      build the provider against rdma-core's source
  make install, make uninstall     the module, and the provider if it was built
In the test machine, which builds itself:
  make demo                        storage over weft, in a guest
  make test [T=WORD] [KERNEL=K]    all tests, or those whose name holds WORD
  make lint                        the static checks alone
  make fuzz [SECONDS=N] [T=NAME]   the fuzzers, or one, for N seconds each
  make coverage                    the engine's lines that tests and fuzzers reach
  make cross                       the engine on s390x, and the module for arm64
  make bench                       weft, siw and TCP side by side
endef

KDIR ?= /lib/modules/$(shell uname -r)/build
OUT := build/host
MODULE := $(OUT)/src/drivers/infiniband/hw/weft/weft.ko
MODULE_SOURCES := Kbuild drivers include kunit tools/testing/kverbs
RELEASE = $(shell cut -d '"' -f 2 $(KDIR)/include/generated/utsrelease.h)
MODULE_DIR = $(DESTDIR)/lib/modules/$(RELEASE)/updates
TOOLS = $(MAKE) -f tools/Makefile OUT=$(OUT)

MAKEFLAGS += --no-print-directory

.PHONY: module provider install uninstall demo test lint fuzz coverage cross bench clean help

# Linux 6.12 puts objects beside their sources, so it is given links to them.
module:
	@test -e $(KDIR)/Makefile || \
		{ echo "No kernel headers in $(KDIR): install them, or set KDIR." >&2; exit 1; }
	@mkdir -p $(OUT)/src
	@find $(OUT)/src -xtype l -delete
	@cp -rsf $(foreach path,$(wildcard $(MODULE_SOURCES)),"$(CURDIR)/$(path)") $(OUT)/src
	$(MAKE) -C $(KDIR) M=$(abspath $(OUT))/src modules
	@cp -p $(MODULE) $(OUT)/

provider:
	$(TOOLS) provider

install:
	@test -e $(OUT)/weft.ko || { echo "Run make first." >&2; exit 1; }
	install -D -m 644 -t $(MODULE_DIR) $(OUT)/weft.ko
	$(if $(DESTDIR),,depmod $(RELEASE))
	$(TOOLS) install

uninstall:
	rm -f $(MODULE_DIR)/weft.ko
	$(if $(DESTDIR),,depmod $(RELEASE))
	$(TOOLS) uninstall

demo:
	@scripts/vm $(if $(KERNEL),--kernel $(KERNEL)) -- tools/testing/demo

test:
	@tools/testing/run $(if $(KERNEL),--kernel $(KERNEL)) $(if $(T),'$(T)')

lint:
	@scripts/lint

fuzz:
	@tools/testing/engine/run fuzz $(or $(SECONDS),60) $(T)

coverage:
	@tools/testing/engine/run coverage

cross:
	@scripts/cross

bench:
	@tools/testing/bench/run

clean:
	rm -rf build

help:
	@: $(info $(HELP))
