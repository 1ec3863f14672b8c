/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Check that a test took the path that it is about. A kernel built without
 * SafeFetch has no counters or parameters, and must pass all the rest.
 */
#ifndef SELFTESTS_METER_H
#define SELFTESTS_METER_H

#include <unistd.h>

#include "kselftest_harness.h"
#include "lib/counters.h"
#include "lib/params.h"

struct meter {
	const char *name;
	long start;
};

static inline bool has_safefetch(void)
{
	return !access("/sys/module/safefetch", F_OK);
}

static inline void tune(const char *name, const char *value)
{
	if (has_safefetch())
		param_set(name, value);
}

static inline struct meter start_meter(const char *name)
{
	return (struct meter){ name, has_safefetch() ? counter(name) : 0 };
}

static inline long read_meter(struct meter meter)
{
	return start_meter(meter.name).start - meter.start;
}

static inline void expect_counted(struct __test_metadata *_metadata, struct meter meter,
				  long least)
{
	if (!has_safefetch())
		return;
	EXPECT_GE(read_meter(meter), least)
		TH_LOG("too few %s", meter.name);
}

#endif /* SELFTESTS_METER_H */
