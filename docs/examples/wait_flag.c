// SPDX-License-Identifier: GPL-2.0
/*
 * Has an example driver wait for a flag, which another thread sets once it is waiting.
 *
 * usage: wait_flag DEVICE
 */

#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <unistd.h>

static struct {
	atomic_uint done, waiting;
} words;

static void *finish(void *unused)
{
	while (!words.waiting)
		usleep(1000);
	words.done = 1;
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	int device;

	if (argc != 2)
		errx(2, "usage: wait_flag DEVICE");
	if (pthread_create(&thread, NULL, finish, NULL))
		errx(1, "cannot start a thread");
	device = open(argv[1], O_RDWR);
	if (device < 0 || ioctl(device, _IO('w', 0), &words))
		err(1, "%s", argv[1]);
	return 0;
}
