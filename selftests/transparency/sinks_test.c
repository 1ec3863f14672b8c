// SPDX-License-Identifier: GPL-2.0
/* The less usual sinks elide what is written to them, and deliver it. */

#include <fcntl.h>
#include <linux/fuse.h>
#include <linux/if_packet.h>
#include <linux/if_tun.h>
#include <linux/netlink.h>
#include <net/if.h>
#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>
#include <pty.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "lib/sink.h"
#include "meter.h"

#define PAYLOAD 200

/* Both are set aside for experiments. */
#define RAW_PROTOCOL	253
#define ETHER_TYPE	0x88b5

/* Only the payload must arrive as it was sent. */
static struct {
	union {
		struct icmphdr icmp;
		struct tun_pi tun;
	};
	char payload[PAYLOAD];
} message;

/* A socket that receives what it sends. */
static struct sink open_loopback(int family, int type, int protocol)
{
	struct sockaddr_in6 v6 = { AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT };
	struct sockaddr_in v4 = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	int fd = must(socket(family, type, protocol));

	must(family == AF_INET ? connect(fd, &v4, sizeof(v4)) : connect(fd, &v6, sizeof(v6)));
	return (struct sink){ fd, fd };
}

static struct sink open_raw(int family)
{
	return open_loopback(family, SOCK_RAW, RAW_PROTOCOL);
}

static struct sink open_ping(int family)
{
	must(write_text("/proc/sys/net/ipv4/ping_group_range", "0 0"));
	message.icmp.type = family == AF_INET ? ICMP_ECHO : ICMP6_ECHO_REQUEST;
	return open_loopback(family, SOCK_DGRAM, family == AF_INET ? IPPROTO_ICMP : IPPROTO_ICMPV6);
}

static struct sink open_netlink(int unused)
{
	struct sockaddr_nl address = { AF_NETLINK, .nl_pid = getpid() };
	struct sink sink = {
		must(socket(AF_NETLINK, SOCK_RAW, NETLINK_USERSOCK)),
		must(socket(AF_NETLINK, SOCK_RAW, NETLINK_USERSOCK)),
	};

	must(bind(sink.reader, (void *)&address, sizeof(address)));
	must(connect(sink.writer, (void *)&address, sizeof(address)));
	return sink;
}

static int packet_socket(const char *interface)
{
	struct sockaddr_ll address = { AF_PACKET, htons(ETHER_TYPE), if_nametoindex(interface) };
	int fd = must(socket(AF_PACKET, SOCK_DGRAM, 0));

	must(bind(fd, (void *)&address, sizeof(address)));
	return fd;
}

static struct sink open_packet(int unused)
{
	return (struct sink){ packet_socket("lo"), packet_socket("lo") };
}

static struct sink open_tun(int unused)
{
	struct ifreq request = { .ifr_flags = IFF_TUN };
	int tun = must(open("/dev/net/tun", O_RDWR));

	must(ioctl(tun, TUNSETIFF, &request));
	request.ifr_flags = IFF_UP;
	must(ioctl(must(socket(AF_INET, SOCK_DGRAM, 0)), SIOCSIFFLAGS, &request));
	message.tun.proto = htons(ETHER_TYPE);
	return (struct sink){ packet_socket(request.ifr_name), tun };
}

static struct sink open_tls(int unused)
{
	return open_sink(SINK_TLS);
}

static struct sink open_terminal(int unused)
{
	struct termios raw = {};
	struct sink sink;

	cfmakeraw(&raw);
	must(openpty(&sink.reader, &sink.writer, NULL, &raw, NULL));
	return sink;
}

/* Serve one file, and pass on what is written to it by a call that elides nothing. */
static void serve_fuse(int device, int pipe)
{
	static char buffer[FUSE_MIN_READ_BUFFER], written[sizeof(message)];
	struct fuse_in_header *in = (void *)buffer;
	struct fuse_write_in *write_in = (void *)(in + 1);

	while (read(device, buffer, sizeof(buffer)) > 0) {
		struct {
			struct fuse_out_header header;
			union {
				struct fuse_init_out init;
				struct fuse_open_out open;
				struct fuse_write_out write;
			};
		} out = { { sizeof(out.header), 0, in->unique } };

		if (in->opcode == FUSE_INIT) {
			out.init.major = FUSE_KERNEL_VERSION;
			out.init.minor = FUSE_KERNEL_MINOR_VERSION;
			out.header.len += sizeof(out.init);
		} else if (in->opcode == FUSE_OPEN) {
			out.header.len += sizeof(out.open);
		} else if (in->opcode == FUSE_WRITE) {
			memcpy(written, write_in + 1, sizeof(written));
			must(vmsplice(pipe, &(struct iovec){ written, sizeof(written) }, 1, 0));
			out.write.size = write_in->size;
			out.header.len += sizeof(out.write);
		} else {
			out.header.error = -EOPNOTSUPP;
		}
		must(write(device, &out, out.header.len));
	}
}

static struct sink open_fuse(int unused)
{
	int device = must(open("/dev/fuse", O_RDWR));
	struct sink pipe = open_sink(SINK_PIPE);
	char options[64];

	snprintf(options, sizeof(options), "fd=%d,rootmode=%o,user_id=0,group_id=0", device,
		 S_IFREG);
	must(mknod("file", S_IFREG | 0600, 0));
	must(mount("test", "file", "fuse", 0, options));
	if (!must(fork())) {
		serve_fuse(device, pipe.writer);
		_exit(0);
	}
	close(device);

	/* The server ends when the file is closed. */
	pipe.writer = must(open("file", O_WRONLY));
	must(umount2("file", MNT_DETACH));
	return pipe;
}

FIXTURE(sink) {
};

FIXTURE_VARIANT(sink) {
	struct sink (*open)(int family);
	int family;
};

FIXTURE_VARIANT_ADD(sink, netlink) { open_netlink };
FIXTURE_VARIANT_ADD(sink, raw) { open_raw, AF_INET };
FIXTURE_VARIANT_ADD(sink, raw6) { open_raw, AF_INET6 };
FIXTURE_VARIANT_ADD(sink, ping) { open_ping, AF_INET };
FIXTURE_VARIANT_ADD(sink, ping6) { open_ping, AF_INET6 };
FIXTURE_VARIANT_ADD(sink, packet) { open_packet, AF_PACKET };
FIXTURE_VARIANT_ADD(sink, tun) { open_tun };
FIXTURE_VARIANT_ADD(sink, tls) { open_tls };
FIXTURE_VARIANT_ADD(sink, terminal) { open_terminal };
FIXTURE_VARIANT_ADD(sink, fuse) { open_fuse };

/* A network of its own keeps the test's settings and packets to itself. */
FIXTURE_SETUP(sink)
{
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };

	must(unshare(CLONE_NEWNET));
	must(ioctl(must(socket(AF_INET, SOCK_DGRAM, 0)), SIOCSIFFLAGS, &loopback));
	for (int i = 0; i < PAYLOAD; i++)
		message.payload[i] = 1 + i;
}

FIXTURE_TEARDOWN(sink)
{
}

TEST_F(sink, elides)
{
	struct sockaddr_ll link = { AF_PACKET, htons(ETHER_TYPE), if_nametoindex("lo") };
	struct sink sink = variant->open(variant->family);
	struct meter elided = start_meter("iter_elided");
	char received[2 * sizeof(message)];
	size_t length = 0;

	/* A packet socket cannot be connected. */
	ASSERT_EQ(sizeof(message), variant->family == AF_PACKET ?
		  sendto(sink.writer, &message, sizeof(message), 0, (void *)&link, sizeof(link)) :
		  write(sink.writer, &message, sizeof(message)));
	expect_counted(_metadata, elided, 1);

	while (length < PAYLOAD)
		length += must(read(sink.reader, received + length, sizeof(received) - length));
	EXPECT_EQ(0, memcmp(message.payload, received + length - PAYLOAD, PAYLOAD));
}

TEST(random_pool_elides)
{
	int pool = must(open("/dev/urandom", O_WRONLY));
	struct meter elided = start_meter("iter_elided");

	ASSERT_EQ(sizeof(message), write(pool, &message, sizeof(message)));
	expect_counted(_metadata, elided, 1);
}

TEST_HARNESS_MAIN
