/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Enough of KUnit to run the suites in a process. With no case running, a failure aborts. */
#ifndef _TOOLS_KUNIT_TEST_H
#define _TOOLS_KUNIT_TEST_H

#include <linux/string.h>
#include <stdarg.h>
#include <stdio.h>

struct kunit {
	void *priv;
	const void *param_value;
	bool failed;
};

#define KUNIT_PARAM_DESC_SIZE	128

struct kunit_case {
	void (*run_case)(struct kunit *test);
	const char *name;
	const void *(*generate_params)(const void *previous, char *description);
};

struct kunit_suite {
	const char *name;
	int (*init)(struct kunit *test);
	void (*exit)(struct kunit *test);
	struct kunit_case *test_cases;
	struct kunit_suite *next;
};

void kunit_add_suite(struct kunit_suite *suite);
int kunit_run_all(const char *word);
__printf(5, 6)
void kunit_failure(struct kunit *test, bool fatal, const char *file, int line,
		   const char *format, ...);

#define kunit_test_suite(suite)						\
static void __attribute__((constructor)) add_##suite(void)		\
{									\
	kunit_add_suite(&(suite));					\
}

#define KUNIT_CASE(function)			{ function, #function }
#define KUNIT_CASE_PARAM(function, generator)	{ function, #function, generator }

#define KUNIT_ARRAY_PARAM_DESC(name, array, member)					\
static const void *name##_gen_params(const void *previous, char *description)		\
{											\
	typeof(&(array)[0]) next = previous;						\
											\
	next = next ? next + 1 : (array);						\
	if (next == (array) + ARRAY_SIZE(array))					\
		return NULL;								\
	snprintf(description, KUNIT_PARAM_DESC_SIZE, "%s", next->member);		\
	return next;									\
}

#define KUNIT_CHECK(test, fatal, condition, ...) \
	((condition) ? (void)0 : kunit_failure(test, fatal, __FILE__, __LINE__, __VA_ARGS__))

#define KUNIT_COMPARE(test, fatal, left, op, right) do {				\
	const __auto_type left_value = (left);						\
	const __auto_type right_value = (right);					\
											\
	KUNIT_CHECK(test, fatal, left_value op right_value, "%s (%#llx) %s %s (%#llx)",	\
		    #left, (u64)left_value, #op, #right, (u64)right_value);		\
} while (0)

#define KUNIT_FAIL(test, ...)		KUNIT_CHECK(test, false, false, __VA_ARGS__)
#define KUNIT_EXPECT_TRUE(test, x)	KUNIT_CHECK(test, false, x, "%s", #x)
#define KUNIT_EXPECT_FALSE(test, x)	KUNIT_CHECK(test, false, !(x), "not %s", #x)
#define KUNIT_EXPECT_EQ(test, a, b)	KUNIT_COMPARE(test, false, a, ==, b)
#define KUNIT_EXPECT_NE(test, a, b)	KUNIT_COMPARE(test, false, a, !=, b)
#define KUNIT_EXPECT_LE(test, a, b)	KUNIT_COMPARE(test, false, a, <=, b)
#define KUNIT_EXPECT_GE(test, a, b)	KUNIT_COMPARE(test, false, a, >=, b)
#define KUNIT_ASSERT_TRUE(test, x)	KUNIT_CHECK(test, true, x, "%s", #x)
#define KUNIT_ASSERT_EQ(test, a, b)	KUNIT_COMPARE(test, true, a, ==, b)

#define KUNIT_EXPECT_MEMEQ(test, a, b, size) \
	KUNIT_CHECK(test, false, !memcmp(a, b, size), "%s and %s agree", #a, #b)

#endif
