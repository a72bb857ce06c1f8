# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
obj-$(CONFIG_INFINIBAND_WEFT) += weft.o

weft-y := main.o device.o port.o context.o settings.o counters.o buffer.o eq.o cq.o poll.o \
	  rq.o qp.o post.o mr.o cause.o loss.o class.o class_table.o resource.o \
	  startup.o stream.o task.o listen.o conn.o connect.o accept.o
weft-$(CONFIG_INFINIBAND_USER_ACCESS:m=y) += methods.o
weft-$(CONFIG_TRACEPOINTS) += trace.o

weft-y += $(addprefix engine/, command.o eq.o cq.o rq.o sq.o qp.o region.o access.o atomic.o \
	  mpa_tx.o mpa_rx.o ddp_tx.o ddp_rx.o ddp_early.o rdmap_tx.o rdmap_rx.o responder.o \
	  terminate.o arbiter.o)

weft-y += $(addprefix builtin/, link.o rnic.o socket.o streaming.o runner.o staging.o)
weft-y += $(addprefix builtin/tcp/, socket.o listener.o stream.o receive.o linger.o)

weft-$(CONFIG_INFINIBAND_WEFT_SCTP) += engine/sctp_tx.o engine/sctp_rx.o \
	  $(addprefix builtin/sctp/, socket.o listener.o association.o input.o output.o stream.o)

weft-$(CONFIG_PCI_MSI) += $(addprefix pci/, probe.o adapter.o command.o interrupt.o dma.o \
	  netdev.o)

# Stable kernels take backports, so compat.h goes by feature and not by version.
weft-has = $(shell grep -qw $(2) $(srctree)/include/$(3) && echo -DWEFT_HAS_$(1))
weft-features := $(call weft-has,DMAH,ib_dmah,rdma/ib_verbs.h) \
		 $(call weft-has,RESIZE_USER_CQ,resize_user_cq,rdma/ib_verbs.h) \
		 $(call weft-has,CORE_PORT_EVENTS,report_port_event,rdma/ib_verbs.h) \
		 $(call weft-has,UMEM_GET_VA,ib_umem_get_va,rdma/ib_umem.h) \
		 $(call weft-has,COOKIE_KEY,cookie_auth_key,net/sctp/structs.h) \
		 $(call weft-has,WQ_PERCPU,WQ_PERCPU,linux/workqueue.h)
ccflags-y += $(weft-features)
