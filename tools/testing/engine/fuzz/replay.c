// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Takes libFuzzer's place, so that gcov can follow a corpus. The arguments are its files. */
#include <stdio.h>

#include "input.h"

int main(int argc, char **argv)
{
	static u8 data[1 << 16];

	for (int i = 1; i < argc; i++) {
		FILE *file = fopen(argv[i], "rb");

		if (!file) {
			perror(argv[i]);
			return 1;
		}
		LLVMFuzzerTestOneInput(data, fread(data, 1, sizeof(data), file));
		fclose(file);
	}
	return 0;
}
