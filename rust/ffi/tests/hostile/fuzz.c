// SPDX-License-Identifier: GPL-2.0
/* Lets libFuzzer make every choice of one task. */

#include "hostile.h"

void reached(const char *name)
{
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t n)
{
	choose_by_script(bytes, n);
	run_task(INT_MAX);
	return 0;
}
