# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

define HELP
On a server:
  make [KDIR=DIR]                  build weft.ko for the running kernel, or another
  make provider [RDMA_CORE=DIR]    build the provider against rdma-core's source
  make rnic                        build weft-rnic, the PCI function for virtual machines
  make all                         build those three
  make install [DKMS=]             install what was built, with DKMS or without
  make uninstall                   remove it
  make deb [RDMA_CORE=DIR]         write the Debian packages to build/
In the test machine, which builds itself:
  make demo                        storage over weft, in a guest
  make test [T=WORD] [KERNEL=K]    all tests, or those whose name holds WORD
  make test-all                    the same, on every kernel and both RNICs
  make test-install [T=WORD]       packages, boot and kernel trees; needs root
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
TOOLS = $(MAKE) -f tools/Makefile OUT=$(OUT) PREFIX=$(PREFIX)

# The source of the installed libibverbs, which a rule below fetches.
RDMA_CORE ?= build/rdma-core-$(shell dpkg-query -Wf '$${source:Version}' libibverbs-dev 2>/dev/null)

PREFIX ?= /usr/local
UNITS = $(DESTDIR)$(PREFIX)/lib/systemd/system
DKMS ?= $(if $(DESTDIR),,$(wildcard /usr/sbin/dkms /usr/bin/dkms))
# The same for every checkout, so that each installation replaces the last.
DKMS_VERSION := 0.local
DKMS_SOURCE = $(DESTDIR)/usr/src/weft-$(DKMS_VERSION)
DKMS_KNOWS = $(if $(DESTDIR),,$(wildcard /var/lib/dkms/weft/$(DKMS_VERSION)))
SYSTEMD_RUNS = $(if $(DESTDIR),,$(wildcard /run/systemd/system))
REFRESH = $(if $(DESTDIR),,ldconfig) $(if $(SYSTEMD_RUNS),&& systemctl daemon-reload)

MAKEFLAGS += --no-print-directory

.PHONY: module all provider rnic deb install uninstall
.PHONY: uninstall-dkms uninstall-module uninstall-unit
.PHONY: install-module install-dkms install-source install-unit install-provider install-rnic
.PHONY: demo test test-all test-install soak lint fuzz coverage cross bench clean help

# Linux 6.12 puts objects beside their sources, so it is given links to them.
module:
	@test -e $(KDIR)/Makefile || \
		{ echo "No kernel headers in $(KDIR): install them, or set KDIR." >&2; exit 1; }
	@mkdir -p $(OUT)/src
	@find $(OUT)/src -xtype l -delete
	@cp -rsf $(foreach path,$(wildcard $(MODULE_SOURCES)),"$(CURDIR)/$(path)") $(OUT)/src
	$(MAKE) -C $(KDIR) M=$(abspath $(OUT))/src modules
	@cp -p $(MODULE) $(OUT)/

all: module provider rnic

provider: $(RDMA_CORE)
	$(TOOLS) $@ RDMA_CORE=$(RDMA_CORE)

rnic:
	$(TOOLS) $@

build/rdma-core-:
	$(error Install libibverbs-dev, or set RDMA_CORE to the source of the installed rdma-core)

build/rdma-core-%:
	rm -rf build/download
	mkdir -p build/download
	cd build/download && apt-get source 'rdma-core=$*'
	mv build/download/rdma-core-*/ $@
	touch $@/CMakeLists.txt

# dpkg-buildpackage writes in and beside the source, so it is given a copy.
deb: $(RDMA_CORE)
	rm -rf build/deb build/weft-*.deb
	mkdir -p build/deb/weft
	cp -r CHANGELOG.md Kbuild Makefile debian drivers include packaging tools build/deb/weft
	cd build/deb/weft && MAKEFLAGS= RDMA_CORE="$(abspath $(RDMA_CORE))" \
		DEB_BUILD_OPTIONS="noautodbgsym $$DEB_BUILD_OPTIONS" dpkg-buildpackage -b --no-sign
	mv build/deb/*.deb build/

# A host of virtual machines may want weft-rnic alone, and have no kernel headers.
BUILT = $(if $(wildcard $(OUT)/weft.ko),$(if $(DKMS),dkms,module) unit) \
	$(if $(wildcard $(OUT)/libweft.so.1),provider) $(if $(wildcard $(OUT)/weft-rnic),rnic)

install: $(addprefix install-,$(BUILT))
	@test -n '$(strip $(BUILT))' || { echo "Run make first." >&2; exit 1; }
	$(REFRESH)

install-module: uninstall-dkms
	install -D -m 644 -t $(DESTDIR)/lib/modules/$(RELEASE)/updates $(OUT)/weft.ko
	$(if $(DESTDIR),,depmod $(RELEASE))

# For each kernel that has headers. Status 77 means that it is too old.
install-dkms: uninstall-dkms uninstall-module
	$(MAKE) install-source
	for release in $(patsubst /lib/modules/%/build,%,$(wildcard /lib/modules/*/build)); do \
		dkms install weft/$(DKMS_VERSION) -k $$release || test $$? = 77 || exit; \
	done

install-source:
	install -d $(DKMS_SOURCE)
	cp -r Kbuild drivers include $(DKMS_SOURCE)
	sed 's/#MODULE_VERSION#/$(DKMS_VERSION)/' packaging/dkms.conf >$(DKMS_SOURCE)/dkms.conf

install-unit:
	install -D -t $(DESTDIR)$(PREFIX)/libexec packaging/weft-link
	install -D -m 644 -t $(DESTDIR)/etc/weft packaging/example.conf
	install -D -m 644 packaging/iwpmd.conf $(UNITS)/iwpmd.service.d/weft.conf
	install -m 644 packaging/weft@.service $(UNITS)
	sed -i 's|@LIBEXECDIR@|$(PREFIX)/libexec|' $(UNITS)/weft@.service

install-provider install-rnic:
	$(TOOLS) $@

uninstall: uninstall-unit uninstall-dkms uninstall-module
	$(TOOLS) uninstall-provider uninstall-rnic
	$(REFRESH)

uninstall-dkms:
	$(if $(DKMS_KNOWS),dkms remove weft/$(DKMS_VERSION) --all)
	rm -rf $(DKMS_SOURCE)

uninstall-module:
	for module in $(wildcard $(DESTDIR)/lib/modules/*/updates/weft.ko); do \
		rm $$module $(if $(DESTDIR),,&& depmod $$(echo $$module | cut -d / -f 4)) || exit; \
	done

# The administrator's own files in /etc/weft stay.
uninstall-unit:
	$(if $(SYSTEMD_RUNS),systemctl stop 'weft@*.service')
	rm -f $(DESTDIR)/etc/systemd/system/*.wants/weft@*.service $(DESTDIR)/etc/weft/example.conf
	rm -f $(UNITS)/weft@.service $(UNITS)/iwpmd.service.d/weft.conf
	rm -f $(DESTDIR)$(PREFIX)/libexec/weft-link
	rmdir $(DESTDIR)/etc/weft $(UNITS)/iwpmd.service.d 2>/dev/null || true

demo:
	@scripts/vm --pci $(if $(KERNEL),--kernel $(KERNEL)) -- tools/testing/demo

test:
	@tools/testing/run $(if $(KERNEL),--kernel $(KERNEL)) $(if $(T),'$(T)')

test-all:
	@tools/testing/run --all $(if $(KERNEL),--kernel $(KERNEL)) $(if $(T),'$(T)')

test-install:
	@scripts/machine/make-server
	@tools/testing/run --install $(if $(T),'$(T)')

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
