// SPDX-License-Identifier: GPL-2.0
/* What goes on around the double fetches. Any call here may fail, by injection. */

#include <linux/perf_event.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "stress.h"

void disturb_bytes(void)
{
	size_t len = 1 + below(4 * PAGE);
	char *start = arena + below(ARENA_SIZE - len);

	/* Zeros end strings, and keep zero checks going. */
	memset(start, below(4) ? below(256) : 0, len);
}

void disturb_mapping(void)
{
	size_t offset = below(ARENA_SIZE / PAGE) * PAGE;

	switch (below(5)) {
	case 0:
		madvise(arena + offset, PAGE, MADV_DONTNEED);
		break;
	case 1:
		madvise(arena + offset, PAGE, MADV_REMOVE);
		break;
	case 2:
		madvise(arena + offset, PAGE, MADV_FREE);
		break;
	case 3:
		mprotect(arena + offset, PAGE, PROT_READ | PROT_WRITE | (below(2) ? PROT_EXEC : 0));
		break;
	default:
		(void)!pwrite(arena_fd, arena + below(ARENA_SIZE - PAGE), PAGE, offset);
	}
}

/* One buffer sent several times, which the cache must pin or copy. */
void send_aliased(void)
{
	struct iovec same = { arena + below(32) * PAGE, 1 + below(12 * PAGE) };
	struct iovec twice[] = { same, same };
	struct mmsghdr messages[] = {
		{ .msg_hdr = { .msg_iov = twice, .msg_iovlen = 2 } },
		{ .msg_hdr = { .msg_iov = twice, .msg_iovlen = 1 } },
	};
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends))
		return;
	sendmmsg(ends[0], messages, 2, 0);
	(void)!read(ends[1], same.iov_base, same.iov_len);
	close(ends[0]);
	close(ends[1]);
}

static void ignore(int signal)
{
}

/* Signals, and perf samples that read the user stack from an interrupt. */
void start_interrupts(void)
{
	const struct itimerval timer = { { .tv_usec = 100000 }, { .tv_usec = 100000 } };
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 20000000,
		.sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER,
		.sample_stack_user = 256,
	};
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	/* A read-only ring is overwritten, so it needs no reader. */
	if (fd >= 0)
		(void)!mmap(NULL, 3 * PAGE, PROT_READ, MAP_SHARED, fd, 0);
	must(signal(SIGALRM, ignore));
	must(setitimer(ITIMER_REAL, &timer, NULL));
}
