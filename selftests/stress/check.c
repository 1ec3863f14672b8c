// SPDX-License-Identifier: GPL-2.0
/* Fetch control data twice in one call, with other fetches between, and compare. */

#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "lib/steps.h"
#include "stress.h"

#define MAX_NOISE	6
#define NOISE_LEN	(5 * PAGE)

/* Every step ends within the arena, wherever it starts. */
static char *any_address(void)
{
	return arena + below(ARENA_SIZE - NOISE_LEN);
}

static struct step fetch_of(enum step_op op, char *addr, size_t max, char *seen)
{
	struct step step = STEP(COPY, addr, 1 + below(max), seen);

	step.op = op;
	if (op == STEP_GET)
		step.len = 1 << below(4);
	if (op == STEP_SCATTER)
		step.len = 1 + below(200);
	return step;
}

/* How many bytes the step fetched. */
static size_t arrived(const struct step *step)
{
	if (step->result < 0)
		return 0;
	return step->op == STEP_STRNCPY ? MIN(step->result + 1, step->len) : step->len;
}

void check_double_fetch(int driver)
{
	static const enum step_op control[] = { STEP_GET, STEP_COPY, STEP_STRNCPY };
	static const enum step_op any[] = {
		STEP_GET, STEP_COPY, STEP_STRNCPY, STEP_ITER,
		STEP_ZEROED, STEP_STRNLEN, STEP_SCATTER,
	};
	struct step steps[2 * MAX_NOISE + 3] = {}, *next = steps, *first, *second;
	char seen[2][PAGE], *addr = any_address();
	size_t skip, both;

	for (size_t n = below(MAX_NOISE + 1); n--;)
		*next++ = fetch_of(any[below(7)], any_address(), NOISE_LEN, NULL);
	first = next++;
	*first = fetch_of(control[below(3)], addr, PAGE - 1, seen[0]);
	for (size_t n = below(MAX_NOISE + 1); n--;)
		*next++ = fetch_of(any[below(7)], any_address(), NOISE_LEN, NULL);
	skip = below(2) ? 0 : below(first->len);
	second = next;
	*second = fetch_of(any[below(4)], addr + skip, PAGE, seen[1]);

	if (ioctl(driver, DRIVER_RUN, steps) || !arrived(first) || !arrived(second)) {
		tally->failed++;
	} else if (skip < arrived(first)) {
		both = MIN(arrived(first) - skip, arrived(second));
		tally->changed += !!memcmp(seen[0] + skip, seen[1], both);
		tally->compared++;
	}
}
