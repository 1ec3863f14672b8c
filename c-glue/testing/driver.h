/* SPDX-License-Identifier: GPL-2.0 */
/* The interface of the test driver. Its layout is the same in every ABI. */
#ifndef SELFTESTS_DRIVER_DRIVER_H
#define SELFTESTS_DRIVER_DRIVER_H

#include <linux/ioctl.h>
#include <linux/types.h>

/* Unless noted, the result of a step is 0 or -EFAULT. */
enum step_op {
	STEP_END,
	STEP_GET,	/* get_user() of 1, 2, 4 or 8 bytes */
	STEP_COPY,	/* copy_from_user() */
	STEP_ITER,	/* copy_from_iter() */
	STEP_ZEROED,	/* check_zeroed_user(), and its result */
	STEP_STRNLEN,	/* strnlen_user(), and its result or -EFAULT */
	STEP_STRNCPY,	/* strncpy_from_user(), and its result */
	STEP_SCATTER,	/* get_user() of @len even addresses, out of order */
	STEP_WRITE,	/* copy_to_user() of the bytes at @data */
	STEP_PAUSE,	/* touch @addr, which userfaultfd may hold, unrecorded */
	STEP_FAIL,	/* let only @len more of the cache's allocations succeed */
	STEP_TRUSTED,	/* read a word only from read-only memory, or give -EINVAL */
	STEP_REKEYED,	/* whether the hash key has changed, or -EAGAIN if it had no cause to */
};

#define STEP_MAX_LEN (64 << 20)

/**
 * struct step - one access to user memory
 * @op: an enum step_op
 * @len: the number of bytes
 * @addr: the user address
 * @data: where to return the bytes that a fetch saw, or zero
 * @result: set by the driver
 */
struct step {
	__u32 op;
	__u32 len;
	__u64 addr;
	__u64 data;
	__s64 result;
};

/* Run an array of steps up to STEP_END, whatever their results. */
#define DRIVER_RUN _IOWR(0xfe, 1, struct step)

#endif /* SELFTESTS_DRIVER_DRIVER_H */
