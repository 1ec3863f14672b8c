// SPDX-License-Identifier: GPL-2.0
/* Two processes that exchange 128-byte messages over TCP, with writev(). */

#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "measure.h"

static char message[128];
static int fds[2];

static void send_message(int fd)
{
	struct iovec whole = { message, sizeof(message) };

	must(writev(fd, &whole, 1) == sizeof(message));
}

static void round_trip(void)
{
	send_message(fds[1]);
	read_all(fds[1], message, sizeof(message));
}

int main(void)
{
	loopback_pair(SOCK_STREAM, fds);
	if (!fork()) {
		close(fds[1]);
		while (recv(fds[0], message, sizeof(message), MSG_WAITALL) > 0)
			send_message(fds[0]);
		return 0;
	}
	measure("TCP, a 128-byte round trip", round_trip, 1000, 1);
	close(fds[1]);
	reap();
	return 0;
}
