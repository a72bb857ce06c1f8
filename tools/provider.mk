# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Builds and installs the libibverbs provider. Distributions do not ship the
# headers that a provider needs, so they come from the installed version's source.

RDMA_CORE ?= /usr/src/rdma-core
LIBDIR ?= $(firstword $(wildcard /usr/lib/$(shell $(CC) -print-multiarch)/libibverbs \
				 /usr/lib64/libibverbs) /usr/lib/libibverbs)

PRIVATE_ABI := $(shell sed -n 's/^set(IBVERBS_PABI_VERSION "\(.*\)")/\1/p' \
		       $(RDMA_CORE)/CMakeLists.txt 2>/dev/null)
PROVIDER := $(OUT)/libweft-rdmav$(PRIVATE_ABI).so
PROVIDER_OBJECTS := $(patsubst %.c,$(OUT)/obj/%.o,$(wildcard tools/provider/*.c))
PRIVATE := $(OUT)/rdma-core

ifeq ($(PRIVATE_ABI):$(MAKECMDGOALS),:provider)
$(error Set RDMA_CORE to the folder that "apt-get source rdma-core" makes)
endif

.PHONY: provider install uninstall

provider: $(PROVIDER)

# libibverbs and the programs that call weftdv must load one and the same file.
$(PROVIDER): $(OUT)/libweft.so.1
	ln -sf $(<F) $(OUT)/libweft.so
	ln -sf $(<F) $@

$(OUT)/libweft.so.1: $(PROVIDER_OBJECTS) tools/provider/libweft.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(PROVIDER_OBJECTS) -libverbs \
		-Wl,-z,defs,-soname=$(@F),--version-script=tools/provider/libweft.map

$(PROVIDER_OBJECTS): CFLAGS += -fPIC
$(PROVIDER_OBJECTS): CPPFLAGS += -isystem $(PRIVATE) -Itools/provider
$(PROVIDER_OBJECTS): $(PRIVATE)/config.h $(PRIVATE)/kernel-abi/weft-abi.h

# The headers, under the names that rdma-core's own build gives them.
$(PRIVATE)/config.h:
	mkdir -p $(PRIVATE)/infiniband $(PRIVATE)/kernel-abi
	cp $(addprefix $(RDMA_CORE)/libibverbs/,driver.h kern-abi.h cmd_ioctl.h) $(PRIVATE)/infiniband
	cp -r $(RDMA_CORE)/ccan $(RDMA_CORE)/util $(RDMA_CORE)/kernel-headers/rdma $(PRIVATE)
	python3 $(RDMA_CORE)/buildlib/make_abi_structs.py \
		$(PRIVATE)/rdma/ib_user_verbs.h $(PRIVATE)/kernel-abi/ib_user_verbs.h
	printf '#define %s\n' 'IBVERBS_PABI_VERSION $(PRIVATE_ABI)' 'HAVE_TYPEOF 1' \
		'HAVE_STATEMENT_EXPR 1' 'HAVE_BUILTIN_TYPES_COMPATIBLE_P 1' >$@

$(PRIVATE)/kernel-abi/weft-abi.h: include/uapi/rdma/weft-abi.h $(PRIVATE)/config.h
	python3 $(RDMA_CORE)/buildlib/make_abi_structs.py $< $@

# Installing builds nothing, so that root needs no RDMA_CORE and owns no objects.
BUILT_PROVIDER := $(wildcard $(OUT)/libweft-rdmav*.so)

install:
ifeq ($(BUILT_PROVIDER),)
	@echo 'No provider was built, so only kernel consumers can use weft: see "make help".'
else
	install -D -m 644 -t $(DESTDIR)$(LIBDIR) $(BUILT_PROVIDER)
	install -d $(DESTDIR)/etc/libibverbs.d
	echo 'driver weft' >$(DESTDIR)/etc/libibverbs.d/weft.driver
endif

uninstall:
	rm -f $(DESTDIR)$(LIBDIR)/libweft-rdmav*.so $(DESTDIR)/etc/libibverbs.d/weft.driver
