// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Runs the KUnit suites, and those beside this file, which suit no kernel. */
#include <kunit/test.h>

int main(int argc, char **argv)
{
	return kunit_run_all(argc > 1 ? argv[1] : "");
}
