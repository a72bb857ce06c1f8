# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

define HELP
On a server:
  make [KDIR=DIR]                  build weft.ko for the running kernel, or another
  make provider RDMA_CORE=DIR      build the provider against rdma-core's source
  make rnic                        build weft-rnic, the PCI function for virtual machines
  make install, make uninstall     whichever of these were built
In the test machine, which builds itself:
  make demo                        storage over weft, in a guest
  make test [T=WORD] [KERNEL=K]    all tests, or those whose name holds WORD
  make test-all                    the same, and the guest tests on a PCI function too
  make soak [T=WORD] [KERNEL=K]    the long runs under faults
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

.PHONY: module provider rnic install install-module uninstall
.PHONY: demo test test-all soak lint fuzz coverage cross bench clean help

# Linux 6.12 puts objects beside their sources, so it is given links to them.
module:
	@test -e $(KDIR)/Makefile || \
		{ echo "No kernel headers in $(KDIR): install them, or set KDIR." >&2; exit 1; }
	@mkdir -p $(OUT)/src
	@find $(OUT)/src -xtype l -delete
	@cp -rsf $(foreach path,$(wildcard $(MODULE_SOURCES)),"$(CURDIR)/$(path)") $(OUT)/src
	$(MAKE) -C $(KDIR) M=$(abspath $(OUT))/src modules
	@cp -p $(MODULE) $(OUT)/

provider rnic:
	$(TOOLS) $@

# A host of virtual machines may want weft-rnic alone, and have no kernel headers.
install:
	@test -e $(OUT)/weft.ko -o -e $(OUT)/weft-rnic || { echo "Run make first." >&2; exit 1; }
	@test ! -e $(OUT)/weft.ko || $(MAKE) install-module
	@test ! -e $(OUT)/weft-rnic || $(TOOLS) install-rnic

install-module:
	install -D -m 644 -t $(MODULE_DIR) $(OUT)/weft.ko
	$(if $(DESTDIR),,depmod $(RELEASE))
	$(TOOLS) install

uninstall:
ifneq ($(wildcard $(KDIR)/Makefile),)
	rm -f $(MODULE_DIR)/weft.ko
	$(if $(DESTDIR),,depmod $(RELEASE))
endif
	$(TOOLS) uninstall uninstall-rnic

demo:
	@scripts/vm --pci $(if $(KERNEL),--kernel $(KERNEL)) -- tools/testing/demo

test:
	@tools/testing/run $(if $(KERNEL),--kernel $(KERNEL)) $(if $(T),'$(T)')

test-all:
	@tools/testing/run --all $(if $(KERNEL),--kernel $(KERNEL)) $(if $(T),'$(T)')

soak:
	@tools/testing/run --soak $(if $(KERNEL),--kernel $(KERNEL)) $(if $(T),'$(T)')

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
