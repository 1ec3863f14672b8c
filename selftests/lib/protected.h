/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_PROTECTED_H
#define SELFTESTS_PROTECTED_H

#include "kselftest_harness.h"

/*
 * What only SafeFetch makes true. With safefetch=off, the runner requires each
 * protection test to fail here, and not merely somewhere in its set-up.
 */
#define EXPECT_PROTECTED(condition)					\
do {									\
	const int protected = !!(condition);				\
									\
	EXPECT_TRUE(protected)						\
		TH_LOG("unprotected: %s", #condition);			\
} while (0)

#endif /* SELFTESTS_PROTECTED_H */
