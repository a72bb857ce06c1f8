/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef _TOOLS_KUNIT_TEST_BUG_H
#define _TOOLS_KUNIT_TEST_BUG_H

#include <kunit/test.h>

extern struct kunit *kunit_current_test;

#define kunit_get_current_test()	kunit_current_test
#define kunit_fail_current_test(...)	KUNIT_FAIL(kunit_current_test, __VA_ARGS__)

#endif
