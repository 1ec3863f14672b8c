/* SPDX-License-Identifier: GPL-2.0 */
/* Calls to the test driver. */
#ifndef SELFTESTS_STEPS_H
#define SELFTESTS_STEPS_H

#include "abi.h"
#include "driver.h"
#include "hold.h"

#define STEP(op, addr, len, data) \
	((struct step){ STEP_##op, len, (unsigned long)(addr), (unsigned long)(data) })

/* Run @steps in one system call. For a 32-bit ABI they must be in low memory. */
void run_steps(enum abi abi, struct step *steps);

/* A step that waits while another thread runs @action. Follow with hold_end(). */
struct step pause_step(struct hold *hold, void (*action)(void *arg), void *arg);

enum probe_result {
	PROBE_PROTECTED,	/* replayed within a call, and fresh in the next */
	PROBE_UNPROTECTED,	/* always fresh */
	PROBE_BROKEN,		/* anything else */
};

/* Change a byte between two fetches of one ioctl, and fetch it in the next. */
enum probe_result probe(enum abi abi);

#endif /* SELFTESTS_STEPS_H */
