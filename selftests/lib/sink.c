// SPDX-License-Identifier: GPL-2.0

#include <fcntl.h>
#include <linux/tls.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sink.h"
#include "util.h"

static void open_file(int fds[2], const char *path)
{
	fds[1] = must(open(path, O_WRONLY | O_CREAT | O_EXCL, 0600));
	fds[0] = must(open(path, O_RDONLY));
	must(unlink(path));
}

static void open_inet(int fds[2], int type)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	socklen_t length = sizeof(address);
	int server = must(socket(AF_INET, type, 0));

	must(bind(server, &address, length));
	must(getsockname(server, &address, &length));
	if (type == SOCK_STREAM)
		must(listen(server, 1));
	fds[1] = must(socket(AF_INET, type, 0));
	must(connect(fds[1], &address, length));
	fds[0] = must(type == SOCK_STREAM ? accept(server, NULL, NULL) : dup(server));
	close(server);
}

static void start_tls(int fd, int direction)
{
	struct tls12_crypto_info_aes_gcm_128 key = { { TLS_1_2_VERSION, TLS_CIPHER_AES_GCM_128 } };

	must(setsockopt(fd, SOL_TCP, TCP_ULP, "tls", sizeof("tls")));
	must(setsockopt(fd, SOL_TLS, direction, &key, sizeof(key)));
}

struct sink open_sink(enum sink_kind kind)
{
	int fds[2] = { -1, -1 };

	switch (kind) {
	case SINK_EXT4:
	case SINK_TMPFS:
		open_file(fds, kind == SINK_EXT4 ? "sink" : "/dev/shm/sink");
		break;
	case SINK_PIPE:
		must(pipe(fds));
		break;
	case SINK_UNIX_STREAM:
	case SINK_UNIX_DGRAM:
		must(socketpair(AF_UNIX, kind == SINK_UNIX_STREAM ? SOCK_STREAM : SOCK_DGRAM,
				0, fds));
		break;
	case SINK_TCP:
	case SINK_UDP:
		open_inet(fds, kind == SINK_TCP ? SOCK_STREAM : SOCK_DGRAM);
		break;
	case SINK_TLS:
		open_inet(fds, SOCK_STREAM);
		start_tls(fds[0], TLS_RX);
		start_tls(fds[1], TLS_TX);
		break;
	}
	return (struct sink){ fds[0], fds[1] };
}
