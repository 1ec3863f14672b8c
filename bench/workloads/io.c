// SPDX-License-Identifier: GPL-2.0
/*
 * Modern I/O: rings, batches, vectors and long arguments. An operation that
 * sends includes reading what it has sent. Its arguments are laid out
 * beforehand, so that little of the count is user space's.
 */

#include <errno.h>
#include <fcntl.h>
#include <liburing.h>
#include <linux/aio_abi.h>
#include <linux/bpf.h>
#include <linux/netlink.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "measure.h"

#define KIB		1024
#define MIB		(1024 * KIB)
#define MAX_COUNT	1024
#define PROGRAM_PATH	"./program"

/* Each is written at [1], and read at [0] unless that is zero. */
static int file[2], pipe_fds[2], unix_fds[2], tcp[2], udp[2], netlink[2], memory[2];

static const struct row {
	const char *name;
	void (*prepare)(void);
	void (*run)(void);
	const int *fds;
	/* How many pieces there are, and the size of each. */
	long count, size;
	long calls;
} *row;

static _Alignas(4096) char out[2 * MIB], in[2 * MIB];
static struct iovec segments[MAX_COUNT];
static struct mmsghdr messages[MAX_COUNT];
static struct io_uring ring;
static aio_context_t aio;
static struct iocb *iocbs[MAX_COUNT];
static struct pollfd polled[MAX_COUNT];
static int epoll;
static union bpf_attr bpf_request;
static char *strings[MAX_COUNT + 1];
static pid_t self;

static long total(void)
{
	return row->count * row->size;
}

static void drain(long bytes)
{
	if (row->fds && row->fds[0])
		read_all(row->fds[0], in, bytes);
}

/* The gaps keep the pieces from coalescing. */
static void ascending(void)
{
	for (long i = 0; i < row->count; i++)
		segments[i] = (struct iovec){ &out[i * (row->size + 32)], row->size };
}

static void shuffled(void)
{
	ascending();
	srandom(1);
	for (long i = row->count - 1; i > 0; i--) {
		long other = random() % (i + 1);
		struct iovec held = segments[i];

		segments[i] = segments[other];
		segments[other] = held;
	}
}

static void separated(void)
{
	ascending();
	for (long i = 1; i < row->count; i += 2)
		segments[i] = (struct iovec){ "\r\n", 2 };
}

/* Nothing can be elided of a buffer that is named more than once. */
static void repeated(void)
{
	for (long i = 0; i < row->count; i++)
		segments[i] = (struct iovec){ out, row->size };
}

static void write_vector(long bytes)
{
	must(pwritev2(row->fds[1], segments, row->count, row->fds == file ? 0 : -1, 0) == bytes);
	drain(bytes);
}

static void gather(void)
{
	write_vector(total());
}

static void gather_lines(void)
{
	write_vector(row->count / 2 * (row->size + 2));
}

static void scatter(void)
{
	must(preadv(file[1], segments, row->count, 0) == total());
}

static void write_process(void)
{
	struct iovec remote = { in, total() };

	must(process_vm_writev(self, segments, row->count, &remote, 1, 0) == total());
}

static void write_memory(void)
{
	must(pwrite(memory[1], out, total(), (uintptr_t)in) == total());
}

static void use_ring(int opcode)
{
	struct io_uring_cqe *done;
	unsigned int head;

	for (long i = 0; i < row->count; i++)
		io_uring_prep_rw(opcode, io_uring_get_sqe(&ring), row->fds ? row->fds[1] : -1,
				 segments[i].iov_base, row->size,
				 row->fds == file ? i * row->size : 0);
	must(io_uring_submit_and_wait(&ring, row->count) == row->count);
	io_uring_for_each_cqe(&ring, head, done)
		must(done->res == row->size);
	io_uring_cq_advance(&ring, row->count);
	drain(total());
}

static void ring_nop(void)
{
	use_ring(IORING_OP_NOP);
}

static void ring_write(void)
{
	use_ring(IORING_OP_WRITE);
}

static void ring_send(void)
{
	use_ring(IORING_OP_SEND);
}

static void as_iocbs(void)
{
	static struct iocb blocks[MAX_COUNT];

	ascending();
	for (long i = 0; i < row->count; i++) {
		blocks[i] = (struct iocb){
			.aio_lio_opcode = IOCB_CMD_PWRITE,
			.aio_fildes = file[1],
			.aio_buf = (uintptr_t)segments[i].iov_base,
			.aio_nbytes = row->size,
			.aio_offset = i * row->size,
		};
		iocbs[i] = &blocks[i];
	}
}

static void aio_write(void)
{
	struct io_event *events = (void *)in;

	must(syscall(SYS_io_submit, aio, row->count, iocbs) == row->count);
	must(syscall(SYS_io_getevents, aio, row->count, row->count, events, NULL) == row->count);
	for (long i = 0; i < row->count; i++)
		must(events[i].res == row->size);
}

/* Each message has an address of its own, as a server's have. */
static void as_messages(void)
{
	static struct sockaddr_in peers[MAX_COUNT];
	socklen_t size = sizeof(*peers);

	ascending();
	for (long i = 0; i < row->count; i++) {
		must(!getpeername(udp[1], (void *)&peers[i], &size));
		messages[i].msg_hdr = (struct msghdr){ &peers[i], size, &segments[i], 1 };
	}
}

static void send_batch(void)
{
	must(sendmmsg(udp[1], messages, row->count, 0) == row->count);
	drain(total());
}

static void receive_batch(void)
{
	for (long i = 0; i < row->count; i++)
		must(write(udp[1], in, row->size) == row->size);
	must(recvmmsg(udp[0], messages, row->count, 0, NULL) == row->count);
}

static void send_message(void)
{
	struct msghdr message = { .msg_iov = segments, .msg_iovlen = row->count };

	must(sendmsg(row->fds[1], &message, 0) == total());
	drain(total());
}

static void as_netlink(void)
{
	for (long i = 0; i < row->count; i++)
		*(struct nlmsghdr *)&out[i * row->size] = (struct nlmsghdr){ row->size, NLMSG_NOOP };
}

static void send_netlink(void)
{
	must(send(netlink[1], out, total(), 0) == total());
}

/* The rows that start a process come earlier, as they would copy all these descriptors. */
static void open_events(void)
{
	struct epoll_event writable = { EPOLLOUT };

	must(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 4 * MAX_COUNT, 4 * MAX_COUNT }));
	epoll = epoll_create1(0);
	for (long i = 0; i < row->count; i++) {
		polled[i] = (struct pollfd){ eventfd(0, 0), POLLOUT };
		must(!epoll_ctl(epoll, EPOLL_CTL_ADD, polled[i].fd, &writable));
	}
}

static void poll_ready(void)
{
	must(poll(polled, row->count, 0) == row->count);
}

/* The timeout is a fetch, so the events are written in a scope that has cached something. */
static void epoll_ready(void)
{
	struct timespec timeout = { 1 };

	must(syscall(SYS_epoll_pwait2, epoll, in, row->count, &timeout, NULL, 0) == row->count);
}

static void create_map(void)
{
	static __u32 keys[MAX_COUNT];
	union bpf_attr map = {
		.map_type = BPF_MAP_TYPE_ARRAY,
		.key_size = sizeof(*keys),
		.value_size = row->size,
		.max_entries = row->count,
	};
	int fd = syscall(SYS_bpf, BPF_MAP_CREATE, &map, sizeof(map));

	must(fd >= 0);
	for (long i = 0; i < row->count; i++)
		keys[i] = i;
	bpf_request.batch.map_fd = fd;
	bpf_request.batch.keys = (uintptr_t)keys;
	bpf_request.batch.values = (uintptr_t)out;
	bpf_request.batch.count = row->count;
}

static void update_map(void)
{
	must(!syscall(SYS_bpf, BPF_MAP_UPDATE_BATCH, &bpf_request, sizeof(bpf_request)));
	must(bpf_request.batch.count == row->count);
}

static void get_option(void)
{
	socklen_t size = sizeof(int);

	must(!getsockopt(tcp[1], SOL_SOCKET, SO_ERROR, in, &size));
}

static void set_option(void)
{
	must(!setsockopt(tcp[1], IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)));
}

static void as_path(void)
{
	for (long i = 0; i < row->count; i++) {
		memset(&out[i * row->size], 'd', row->size - 1);
		memcpy(&out[(i + 1) * row->size - 1], "/", 2);
		must(!mkdir(out, 0700) || errno == EEXIST);
	}
}

static void stat_path(void)
{
	struct stat status;

	must(!stat(out, &status));
}

static void as_strings(void)
{
	for (long i = 0; i < row->count; i++) {
		strings[i] = memset(&out[i * row->size], 's', row->size);
		strings[i][row->size - 1] = 0;
	}
	strings[row->count] = NULL;
}

static void execute(void)
{
	char *const argv[] = { PROGRAM_PATH, "--exit", NULL };

	if (!vfork())
		_exit(execve(PROGRAM_PATH, argv, strings));
	reap();
}

static const struct row rows[] = {
	{ "execve, 50 strings of 60 B", as_strings, execute, NULL, 50, 60, 2 },
	{ "execve, 1,000 strings of 60 B", as_strings, execute, NULL, 1000, 60, 1 },
	{ "execve, 8 strings of 64 KiB", as_strings, execute, NULL, 8, 64 * KIB, 1 },
	{ "io_uring, 32 no-ops", ascending, ring_nop, NULL, 32, 0, 20 },
	{ "io_uring to a file, 8 of 4 KiB", ascending, ring_write, file, 8, 4 * KIB, 10 },
	{ "io_uring to a file, 64 KiB", ascending, ring_write, file, 1, 64 * KIB, 10 },
	{ "io_uring to a file, 1 MiB", ascending, ring_write, file, 1, MIB, 1 },
	{ "io_uring to a pipe, 64 KiB", ascending, ring_write, pipe_fds, 1, 64 * KIB, 5 },
	{ "io_uring to TCP, 8 of 128 B", ascending, ring_send, tcp, 8, 128, 5 },
	{ "io_uring to TCP, 64 KiB", ascending, ring_send, tcp, 1, 64 * KIB, 5 },
	{ "io_uring to a Unix socket, 64 KiB", ascending, ring_send, unix_fds, 1, 64 * KIB, 5 },
	{ "aio to a file, 8 of 4 KiB", as_iocbs, aio_write, file, 8, 4 * KIB, 10 },
	{ "aio to a file, 64 KiB", as_iocbs, aio_write, file, 1, 64 * KIB, 10 },
	{ "process_vm_writev, 64 B", ascending, write_process, NULL, 1, 64, 50 },
	{ "process_vm_writev, 64 KiB", ascending, write_process, NULL, 1, 64 * KIB, 10 },
	{ "process_vm_writev, 1 MiB", ascending, write_process, NULL, 1, MIB, 1 },
	{ "/proc/self/mem, 64 KiB", NULL, write_memory, NULL, 1, 64 * KIB, 5 },
	{ "sendmmsg, 64 of 64 B", as_messages, send_batch, udp, 64, 64, 1 },
	{ "sendmmsg, 32 of 1,200 B", as_messages, send_batch, udp, 32, 1200, 2 },
	{ "sendmmsg, 8 of 32 KiB", as_messages, send_batch, udp, 8, 32 * KIB, 2 },
	{ "recvmmsg, 32 of 1,200 B", as_messages, receive_batch, udp, 32, 1200, 2 },
	{ "sendmsg to a Unix socket, 2 of 64 B", ascending, send_message, unix_fds, 2, 64, 50 },
	{ "netlink, 64 messages of 256 B", as_netlink, send_netlink, netlink, 64, 256, 10 },
	{ "readv, 8 of 512 B", ascending, scatter, file, 8, 512, 50 },
	{ "writev to a file, 2 of 64 B", ascending, gather, file, 2, 64, 50 },
	{ "writev to a file, 8 of 64 B", ascending, gather, file, 8, 64, 50 },
	{ "writev to a file, 100 shuffled of 16 B", shuffled, gather, file, 100, 16, 10 },
	{ "writev to TCP, 2 of 512 B", ascending, gather, tcp, 2, 512, 20 },
	{ "writev, 4 lines with one separator", separated, gather_lines, file, 8, 80, 50 },
	{ "writev, 64 lines with one separator", separated, gather_lines, file, 128, 80, 10 },
	{ "writev, the same 32 KiB twice", repeated, gather, file, 2, 32 * KIB, 10 },
	{ "poll, 8 descriptors", open_events, poll_ready, NULL, 8, 0, 100 },
	{ "poll, 1,024 descriptors", open_events, poll_ready, NULL, 1024, 0, 2 },
	{ "epoll_pwait2, 1,024 events", open_events, epoll_ready, NULL, 1024, 0, 2 },
	{ "BPF batch, 1,024 values of 8 B", create_map, update_map, NULL, 1024, 8, 1 },
	{ "BPF batch, 4 values of 16 KiB", create_map, update_map, NULL, 4, 16 * KIB, 10 },
	{ "getsockopt", NULL, get_option, NULL, 0, 0, 200 },
	{ "setsockopt", NULL, set_option, NULL, 0, 0, 200 },
	{ "stat, a path of 200 B", as_path, stat_path, NULL, 4, 50, 50 },
	{ "stat, a path of 4,000 B", as_path, stat_path, NULL, 80, 50, 5 },
};

static void prepare_channels(void)
{
	int room = MIB;

	file[1] = open("file", O_RDWR | O_CREAT, 0600);
	must(write(file[1], out, sizeof(out)) == sizeof(out));
	must(!pipe(pipe_fds) && !socketpair(AF_UNIX, SOCK_STREAM, 0, unix_fds));
	loopback_pair(SOCK_STREAM, tcp);
	loopback_pair(SOCK_DGRAM, udp);
	must(!setsockopt(tcp[1], SOL_SOCKET, SO_SNDBUFFORCE, &room, sizeof(room)));
	must(!setsockopt(udp[0], SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof(room)));
	/* Waiting for an acknowledgement would count as instructions. */
	set_option();
	netlink[1] = socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
	memory[1] = open("/proc/self/mem", O_WRONLY);
	errno = -io_uring_queue_init(32, &ring, 0);
	must(!errno && !syscall(SYS_io_setup, 32, &aio));
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "--exit"))
		return 0;

	self = getpid();
	memset(out, 1, sizeof(out));
	memset(in, 1, sizeof(in));
	copy_program(open("/proc/self/exe", O_RDONLY), PROGRAM_PATH);
	prepare_channels();
	for (row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		if (row->prepare)
			row->prepare();
		measure(row->name, row->run, row->calls, 1);
	}
	return 0;
}
