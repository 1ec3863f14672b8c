/* SPDX-License-Identifier: GPL-2.0 */
/* An io_uring that takes one batch of requests. */
#ifndef SELFTESTS_RING_H
#define SELFTESTS_RING_H

#include <linux/io_uring.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/util.h"

#define RING_ENTRIES 8

struct ring {
	int fd;
	unsigned int queued;
	struct io_uring_params params;
	void *queues;
	struct io_uring_sqe *requests;
};

static inline struct ring open_ring(unsigned int flags)
{
	struct ring ring = { .params.flags = flags };

	ring.fd = must(syscall(SYS_io_uring_setup, RING_ENTRIES, &ring.params));
	ring.queues = must(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, ring.fd,
				IORING_OFF_SQ_RING));
	ring.requests = must(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, ring.fd,
				  IORING_OFF_SQES));
	return ring;
}

/* The kernel sees the request at ring_run(), so the caller may still fill in more of it. */
static inline struct io_uring_sqe *ring_add(struct ring *ring, int opcode, int fd,
					    const void *address, unsigned int length)
{
	__u32 *order = ring->queues + ring->params.sq_off.array;
	unsigned int index = ring->queued++;

	order[index] = index;
	ring->requests[index] = (struct io_uring_sqe){
		.opcode = opcode,
		.fd = fd,
		.addr = (unsigned long)address,
		.len = length,
		.user_data = index,
	};
	return &ring->requests[index];
}

/* Submit every request and wait, all in one system call. Returns the number of completions. */
static inline unsigned int ring_submit(struct ring *ring)
{
	__u32 *submitted = ring->queues + ring->params.sq_off.tail;
	__u32 *completed = ring->queues + ring->params.cq_off.tail;

	__atomic_store_n(submitted, ring->queued, __ATOMIC_RELEASE);
	must(syscall(SYS_io_uring_enter, ring->fd, ring->queued, ring->queued,
		     IORING_ENTER_GETEVENTS | IORING_ENTER_SQ_WAKEUP, NULL, 0));
	return __atomic_load_n(completed, __ATOMIC_ACQUIRE);
}

/* The same, for requests that complete once each. */
static inline void ring_run(struct ring *ring, int results[RING_ENTRIES])
{
	struct io_uring_cqe *completions = ring->queues + ring->params.cq_off.cqes;
	unsigned int completed = ring_submit(ring);

	if (completed != ring->queued)
		errx(1, "only %u of %u requests completed", completed, ring->queued);
	for (unsigned int i = 0; i < ring->queued; i++)
		results[completions[i].user_data] = completions[i].res;
}

#endif /* SELFTESTS_RING_H */
