// SPDX-License-Identifier: GPL-2.0
/* The one stream of choices that the test, the mock kernel and the hostile core draw on. */

#include "mock.h"

static u64 choices, noises;
static const u8 *script, *script_end;

/* SplitMix64. */
static u64 next(u64 *state)
{
	u64 z = *state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

void choose_by_seed(u64 seed)
{
	choices = seed;
	noises = ~seed;
}

void choose_by_script(const u8 *bytes, size_t n)
{
	script = bytes;
	script_end = bytes + n;
	noises = 0;
}

bool choices_are_left(void)
{
	return !script || script < script_end;
}

/* Returns a number that is less than @below. A script that has ended gives zeros. */
u64 draw(u64 below)
{
	u64 value = 0;

	if (!script)
		return next(&choices) % below;
	for (u64 range = below - 1; range && script < script_end; range >>= 8)
		value = value << 8 | *script++;
	return value % below;
}

bool one_in(u64 n)
{
	return draw(n) == n - 1;
}

/* Returns a byte for user memory, which is not worth a fuzzer's choice. */
u8 noise(void)
{
	return next(&noises) % 128;
}
