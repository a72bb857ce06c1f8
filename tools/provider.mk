# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Builds and installs the libibverbs provider. Distributions do not ship the
# headers that a provider needs, so they come from the installed version's source.

RDMA_CORE ?= /usr/src/rdma-core
# Whatever the PREFIX, libibverbs looks for providers only beside itself.
LIBDIRS = /usr/lib/$(shell $(CC) -print-multiarch) /usr/lib64
LIBDIR ?= $(abspath $(dir $(firstword $(wildcard $(LIBDIRS:%=%/libibverbs.so.1)) /usr/lib/)))

PRIVATE_ABI := $(shell sed -n 's/^set(IBVERBS_PABI_VERSION "\(.*\)")/\1/p' \
		       $(RDMA_CORE)/CMakeLists.txt 2>/dev/null)
PROVIDER := $(OUT)/libweft-rdmav$(PRIVATE_ABI).so
ANY_PROVIDER := $(OUT)/libweft-rdmav*.so
PROVIDER_OBJECTS := $(patsubst %.c,$(OUT)/obj/%.o,$(wildcard tools/provider/*.c))
PRIVATE := $(OUT)/rdma-core

ifeq ($(PRIVATE_ABI):$(MAKECMDGOALS),:provider)
$(error Set RDMA_CORE to the source of the installed rdma-core)
endif

.PHONY: provider install-provider uninstall-provider

provider: $(PROVIDER)

# libibverbs and the programs that call weftdv must load one and the same file.
$(PROVIDER): $(OUT)/libweft.so.1
	rm -f $(ANY_PROVIDER)
	ln -sf $(<F) $(OUT)/libweft.so
	ln -s $(<F) $@

$(OUT)/libweft.so.1: $(PROVIDER_OBJECTS) tools/provider/libweft.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(PROVIDER_OBJECTS) -libverbs \
		-Wl,-z,defs,-soname=$(@F),--version-script=tools/provider/libweft.map

$(PROVIDER_OBJECTS): CFLAGS += -fPIC
$(PROVIDER_OBJECTS): CPPFLAGS += -isystem $(PRIVATE) -Itools/provider
$(PROVIDER_OBJECTS): $(PRIVATE)/config.h $(PRIVATE)/kernel-abi/weft-abi.h

# The headers, under the names that rdma-core's own build gives them.
$(PRIVATE)/config.h: $(RDMA_CORE)/CMakeLists.txt
	mkdir -p $(PRIVATE)/infiniband $(PRIVATE)/kernel-abi
	cp $(addprefix $(RDMA_CORE)/libibverbs/,driver.h kern-abi.h cmd_ioctl.h) $(@D)/infiniband
	cp -r $(RDMA_CORE)/ccan $(RDMA_CORE)/util $(RDMA_CORE)/kernel-headers/rdma $(PRIVATE)
	python3 $(RDMA_CORE)/buildlib/make_abi_structs.py \
		$(PRIVATE)/rdma/ib_user_verbs.h $(PRIVATE)/kernel-abi/ib_user_verbs.h
	printf '#define %s\n' 'IBVERBS_PABI_VERSION $(PRIVATE_ABI)' 'HAVE_TYPEOF 1' \
		'HAVE_STATEMENT_EXPR 1' 'HAVE_BUILTIN_TYPES_COMPATIBLE_P 1' >$@

$(PRIVATE)/kernel-abi/weft-abi.h: include/uapi/rdma/weft-abi.h $(PRIVATE)/config.h
	python3 $(RDMA_CORE)/buildlib/make_abi_structs.py $< $@

# Installing builds nothing, so that root needs no RDMA_CORE and owns no objects.
install-provider:
	install -D -m 644 -t $(DESTDIR)$(LIBDIR) $(OUT)/libweft.so.1
	ln -sf libweft.so.1 $(DESTDIR)$(LIBDIR)/libweft.so
	install -d $(DESTDIR)$(LIBDIR)/libibverbs $(DESTDIR)/etc/libibverbs.d
	rm -f $(DESTDIR)$(LIBDIR)/libibverbs/libweft-rdmav*.so
	ln -s ../libweft.so.1 $(DESTDIR)$(LIBDIR)/libibverbs/$(notdir $(wildcard $(ANY_PROVIDER)))
	echo 'driver weft' | install -m 644 /dev/stdin $(DESTDIR)/etc/libibverbs.d/weft.driver
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/include/infiniband tools/provider/infiniband/*.h
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/man/man3 tools/provider/weftdv_*.3

uninstall-provider:
	rm -f $(addprefix $(DESTDIR)$(LIBDIR)/,libweft.so libweft.so.1 libibverbs/libweft-rdmav*.so)
	rm -f $(DESTDIR)/etc/libibverbs.d/weft.driver
	rm -f $(DESTDIR)$(PREFIX)/include/infiniband/weftdv.h
	rm -f $(DESTDIR)$(PREFIX)/share/man/man3/weftdv_*.3
