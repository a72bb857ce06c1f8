/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Differences between kernels, spelled the way the newer one does. The Makefile probes. */
#ifndef WEFT_COMPAT_H
#define WEFT_COMPAT_H

#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>

#ifdef WEFT_HAS_DMAH
#define WEFT_DMAH_PARAM		struct ib_dmah *dmah,
#define WEFT_DMAH_GIVEN		(dmah)
#else
#define WEFT_DMAH_PARAM
#define WEFT_DMAH_GIVEN		false
#endif

#ifdef WEFT_HAS_RESIZE_USER_CQ
#define weft_cqe_t		unsigned int
#else
#define weft_cqe_t		int
#define resize_user_cq		resize_cq
#endif

#ifndef WEFT_HAS_UMEM_GET_VA
#define ib_umem_get_va		ib_umem_get
#endif

#ifndef WEFT_HAS_WQ_PERCPU
#define WQ_PERCPU		0
#endif

#ifndef WEFT_HAS_COOKIE_KEY
#define cookie_auth_key		secret_key
#endif

#ifndef ib_alloc_device_with_net
#define ib_alloc_device_with_net(type, member, net) ((void)(net), ib_alloc_device(type, member))
#endif

static inline bool weft_core_reports_port_state(const struct net_device *netdev)
{
	return __is_defined(WEFT_HAS_CORE_PORT_EVENTS) &&
	       !netif_is_lag_master(netdev) && !netif_is_lag_port(netdev);
}

#endif
