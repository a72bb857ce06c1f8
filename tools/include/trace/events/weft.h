/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Outside the kernel, the engine's tracepoints are always off. */
#ifndef _TOOLS_TRACE_WEFT_H
#define _TOOLS_TRACE_WEFT_H

#define trace_weft_request_enabled()	false
#define trace_weft_completion_enabled()	false
#define trace_weft_request(...)		((void)0)
#define trace_weft_completion(...)	((void)0)

#endif
