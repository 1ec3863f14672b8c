/* SPDX-License-Identifier: GPL-2.0 */
/* Stop a system call at its first access to a page, with userfaultfd. */
#ifndef SELFTESTS_HOLD_H
#define SELFTESTS_HOLD_H

#include <pthread.h>

#include "util.h"

struct hold {
	void *page;
	void (*action)(void *arg);
	void *arg;
	int uffd, cancel;
	bool held;
	pthread_t thread;
	char contents[PAGE];
};

/*
 * The next access to @page, which is private and anonymous, waits until another
 * thread has run @action. It then finds the contents that the page has now.
 * @action must not touch the page.
 */
void hold_page(struct hold *hold, void *page, void (*action)(void *arg), void *arg);

/* Clean up. Returns whether an access was held and the action ran. */
bool hold_end(struct hold *hold);

#endif /* SELFTESTS_HOLD_H */
