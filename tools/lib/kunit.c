// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Runs KUnit's cases in a process. */
#include <kunit/test-bug.h>
#include <setjmp.h>
#include <stdlib.h>

struct kunit *kunit_current_test;
static struct kunit_suite *suites;
static jmp_buf end_of_case;

void kunit_add_suite(struct kunit_suite *suite)
{
	suite->next = suites;
	suites = suite;
}

void kunit_failure(struct kunit *test, bool fatal, const char *file, int line,
		   const char *format, ...)
{
	va_list args;

	fprintf(stderr, "%s:%d: failed: ", file, line);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);

	if (!test)
		abort();
	test->failed = true;
	if (fatal)
		longjmp(end_of_case, 1);
}

static bool passes(const struct kunit_suite *suite, const struct kunit_case *test_case,
		   const void *param, const char *description)
{
	static struct kunit test;

	test = (struct kunit) { .param_value = param };
	kunit_current_test = &test;
	if (!setjmp(end_of_case)) {
		KUNIT_ASSERT_TRUE(&test, !suite->init || !suite->init(&test));
		test_case->run_case(&test);
	}
	if (!setjmp(end_of_case) && suite->exit)
		suite->exit(&test);
	kunit_current_test = NULL;

	if (test.failed)
		fprintf(stderr, "not ok: %s.%s %s\n", suite->name, test_case->name, description);
	return !test.failed;
}

static bool passes_with_each_param(const struct kunit_suite *suite,
				   const struct kunit_case *test_case)
{
	char description[KUNIT_PARAM_DESC_SIZE] = "";
	const void *param = NULL;
	bool passed = true;

	if (!test_case->generate_params)
		return passes(suite, test_case, NULL, description);
	while ((param = test_case->generate_params(param, description)))
		passed &= passes(suite, test_case, param, description);
	return passed;
}

/* Runs the cases whose name, or whose suite's, holds @word. Returns an exit status. */
int kunit_run_all(const char *word)
{
	unsigned int ran = 0, passed = 0;

	for (const struct kunit_suite *suite = suites; suite; suite = suite->next) {
		for (const struct kunit_case *each = suite->test_cases; each->name; each++) {
			if (!strstr(suite->name, word) && !strstr(each->name, word))
				continue;
			passed += passes_with_each_param(suite, each);
			ran++;
		}
	}
	printf("%u of %u cases passed\n", passed, ran);
	return !ran || passed != ran;
}
