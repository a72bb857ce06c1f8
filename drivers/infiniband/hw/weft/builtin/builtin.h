/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the module calls in the built-in RNIC. */
#ifndef WEFT_BUILTIN_H
#define WEFT_BUILTIN_H

int weft_builtin_init(void);
void weft_builtin_exit(void);

#endif
