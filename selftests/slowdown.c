// SPDX-License-Identifier: GPL-2.0
/* The harness has fixed time-outs, which it sets with alarm(). Multiply them by $SLOWDOWN. */

#include <stdlib.h>

unsigned int __real_alarm(unsigned int seconds);

unsigned int __wrap_alarm(unsigned int seconds)
{
	return __real_alarm(seconds * atoi(getenv("SLOWDOWN") ?: "1"));
}
