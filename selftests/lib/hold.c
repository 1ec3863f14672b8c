// SPDX-License-Identifier: GPL-2.0

#include <errno.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "hold.h"

static void *serve(void *arg)
{
	struct hold *hold = arg;
	struct pollfd events[] = { { hold->uffd, POLLIN }, { hold->cancel, POLLIN } };
	struct uffdio_copy copy = {
		.dst = (unsigned long)hold->page,
		.src = (unsigned long)hold->contents,
		.len = PAGE,
	};

	must(TEMP_FAILURE_RETRY(poll(events, 2, -1)));
	hold->held = events[0].revents & POLLIN;
	if (hold->held)
		hold->action(hold->arg);
	must(ioctl(hold->uffd, UFFDIO_COPY, &copy));
	return NULL;
}

void hold_page(struct hold *hold, void *page, void (*action)(void *arg), void *arg)
{
	struct uffdio_api api = { .api = UFFD_API };
	struct uffdio_register range = {
		.range = { (unsigned long)page, PAGE },
		.mode = UFFDIO_REGISTER_MODE_MISSING,
	};

	*hold = (struct hold){ .page = page, .action = action, .arg = arg };
	memcpy(hold->contents, page, PAGE);
	hold->cancel = must(eventfd(0, EFD_CLOEXEC));
	hold->uffd = must(syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK));
	must(ioctl(hold->uffd, UFFDIO_API, &api));
	must(ioctl(hold->uffd, UFFDIO_REGISTER, &range));
	must(madvise(page, PAGE, MADV_DONTNEED));
	errno = pthread_create(&hold->thread, NULL, serve, hold);
	if (errno)
		err(1, "pthread_create");
}

bool hold_end(struct hold *hold)
{
	int error = errno;

	must(eventfd_write(hold->cancel, 1));
	pthread_join(hold->thread, NULL);
	close(hold->cancel);
	close(hold->uffd);
	errno = error;
	return hold->held;
}
