/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What weft offers beyond the verbs. Link with -lweft -libverbs. */
#ifndef WEFTDV_H
#define WEFTDV_H

#include <infiniband/verbs.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEFTDV_TRAFFIC_CLASSES 8

/* Returns 0 or an errno. See weftdv_set_traffic_class(3). */
int weftdv_set_traffic_class(struct ibv_qp *qp, unsigned int traffic_class);

#ifdef __cplusplus
}
#endif

#endif
