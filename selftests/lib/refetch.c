// SPDX-License-Identifier: GPL-2.0

#include <errno.h>
#include <string.h>

#include "counters.h"
#include "pages.h"
#include "refetch.h"

static void pause_call(void *arg)
{
	struct refetch *call = arg;

	sem_post(&call->paused);
	must(TEMP_FAILURE_RETRY(sem_wait(&call->resumed)));
}

static void *make_call(void *arg)
{
	run_steps(ABI_NATIVE, ((struct refetch *)arg)->steps);
	return NULL;
}

struct refetch *refetch_begin(void *addr, size_t len)
{
	struct refetch *call = map_low(sizeof(*call));
	long frozen = counter("frozen_pages");

	call->first = map_low(len);
	call->second = map_low(len);
	call->steps[0] = STEP(COPY, addr, len, call->first);
	call->steps[1] = pause_step(&call->hold, pause_call, call);
	call->steps[2] = STEP(COPY, addr, len, call->second);
	sem_init(&call->paused, 0, 0);
	sem_init(&call->resumed, 0, 0);
	settle_pages();
	errno = pthread_create(&call->thread, NULL, make_call, call);
	if (errno)
		err(1, "pthread_create");
	must(TEMP_FAILURE_RETRY(sem_wait(&call->paused)));
	call->frozen = counter("frozen_pages") - frozen;
	return call;
}

bool refetch_end(struct refetch *call)
{
	const struct step *steps = call->steps;

	sem_post(&call->resumed);
	pthread_join(call->thread, NULL);
	hold_end(&call->hold);
	return !steps[0].result && !steps[2].result &&
	       !memcmp(call->first, call->second, steps->len);
}
