// SPDX-License-Identifier: GPL-2.0
/* usage: seeds FIRST COUNT. Runs a task for each seed, and lists what has been reached. */

#include <sanitizer/common_interface_defs.h>

#include "hostile.h"

#define STEPS 100

static u64 seed;

void reached(const char *name)
{
	static const char *seen[1021];
	size_t slot = (size_t)name % ARRAY_SIZE(seen);

	while (seen[slot] && seen[slot] != name)
		slot = (slot + 1) % ARRAY_SIZE(seen);
	if (!seen[slot])
		puts(name);
	seen[slot] = name;
}

/* A sanitiser then reports the mock kernel's failures too, with their stacks. */
const char *__asan_default_options(void)
{
	return "handle_abort=1:handle_sigill=1:dump_registers=0:detect_leaks=0";
}

const char *__msan_default_options(void)
{
	return __asan_default_options();
}

static void name_seed(void)
{
	fprintf(stderr, "SEED=%lu repeats this\n", seed);
}

int main(int argc, char **argv)
{
	require(argc == 3, "usage: seeds FIRST COUNT");
	__sanitizer_set_death_callback(name_seed);
	seed = strtoul(argv[1], NULL, 10);
	for (u64 count = strtoul(argv[2], NULL, 10); count--; seed++) {
		choose_by_seed(seed);
		run_task(STEPS);
	}
	return 0;
}
