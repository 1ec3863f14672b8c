// SPDX-License-Identifier: GPL-2.0
/*
 * The cost table: single system calls, calls that fetch hundreds of ranges, and
 * 64 KiB writes. bench/prototype.tsv has the C prototype's counts for the same
 * operations, so their sizes, paths and arguments must not change.
 */

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "measure.h"

#define FILE_PATH	"/tmp/some-file-name"
#define PROGRAM_PATH	"/init"
#define EXTRA_ARGS	200
#define SEGMENTS	1024

static int dev_null, dev_zero, file, copies[100];
static int pipe_fds[2], unix_fds[2], tcp_fds[2], udp_fds[2];
static pid_t self;
static _Alignas(4096) char data[64 * 1024];
static struct iovec segments[SEGMENTS];
static char *short_argv[] = { PROGRAM_PATH, "--exit", NULL };
static char *long_argv[2 + EXTRA_ARGS + 1] = { PROGRAM_PATH, "--exit" };
static char *envp[] = { "HOME=/", "TERM=linux", NULL };

static void null_call(void)
{
	syscall(SYS_getppid);
}

static void read_byte(void)
{
	must(read(dev_zero, data, 1) == 1);
}

static void write_byte(void)
{
	must(write(dev_null, data, 1) == 1);
}

static void stat_path(void)
{
	struct stat status;

	must(!stat(FILE_PATH, &status));
}

static void stat_fd(void)
{
	struct stat status;

	must(!syscall(SYS_fstat, file, &status));
}

static void open_close(void)
{
	must(!close(open(FILE_PATH, O_RDONLY)));
}

static void select_writable(int count)
{
	struct timeval no_wait = {};
	fd_set writable;

	FD_ZERO(&writable);
	for (int i = 0; i < count; i++)
		FD_SET(copies[i], &writable);
	must(select(copies[count - 1] + 1, NULL, &writable, NULL, &no_wait) == count);
}

static void select_10(void)
{
	select_writable(10);
}

static void select_100(void)
{
	select_writable(100);
}

static void handler(int signal)
{
}

static void install_handler(void)
{
	struct sigaction action = { .sa_handler = handler };

	must(!sigaction(SIGUSR1, &action, NULL));
}

static void take_signal(void)
{
	must(!kill(self, SIGUSR1));
}

#define DEFINE_TRANSFER(name, fds, size)				\
	static void name(void)						\
	{								\
		must(write((fds)[1], data, size) == (size));		\
		read_all((fds)[0], data, size);				\
	}

DEFINE_TRANSFER(pipe_byte, pipe_fds, 1)
DEFINE_TRANSFER(unix_byte, unix_fds, 1)
DEFINE_TRANSFER(tcp_byte, tcp_fds, 1)
DEFINE_TRANSFER(udp_byte, udp_fds, 1)
DEFINE_TRANSFER(pipe_bulk, pipe_fds, sizeof(data))
DEFINE_TRANSFER(unix_bulk, unix_fds, sizeof(data))
DEFINE_TRANSFER(tcp_bulk, tcp_fds, sizeof(data))

static void file_bulk(void)
{
	must(pwrite(file, data, sizeof(data), 0) == sizeof(data));
}

static void run_child(char **argv)
{
	if (!fork())
		_exit(argv ? execve(PROGRAM_PATH, argv, envp) : 0);
	reap();
}

static void fork_exit(void)
{
	run_child(NULL);
}

static void fork_exec(void)
{
	run_child(short_argv);
}

static void fork_exec_long(void)
{
	run_child(long_argv);
}

static void gather_100(void)
{
	must(pwritev(file, segments, 100, 0) > 0);
}

static void gather_1024(void)
{
	must(pwritev(file, segments, SEGMENTS, 0) > 0);
}

static const struct {
	const char *name;
	void (*run)(void);
	long calls;
} operations[] = {
	{ "latency/null", null_call, 1000 },
	{ "latency/read", read_byte, 1000 },
	{ "latency/write", write_byte, 1000 },
	{ "latency/stat", stat_path, 200 },
	{ "latency/fstat", stat_fd, 500 },
	{ "latency/open", open_close, 200 },
	{ "latency/select 10", select_10, 200 },
	{ "latency/select 100", select_100, 50 },
	{ "latency/sigaction", install_handler, 1000 },
	{ "latency/signal", take_signal, 200 },
	{ "latency/pipe", pipe_byte, 300 },
	{ "latency/unix", unix_byte, 200 },
	{ "latency/tcp", tcp_byte, 50 },
	{ "latency/udp", udp_byte, 100 },
	{ "latency/fork", fork_exit, 10 },
	{ "latency/exec", fork_exec, 6 },
	{ "ranges/exec 200", fork_exec_long, 4 },
	{ "ranges/writev 100", gather_100, 20 },
	{ "ranges/writev 1024", gather_1024, 3 },
	{ "64 KiB/pipe", pipe_bulk, 10 },
	{ "64 KiB/unix", unix_bulk, 10 },
	{ "64 KiB/tcp", tcp_bulk, 10 },
	{ "64 KiB/file", file_bulk, 10 },
};

/* Makes the working directory the root, so that path walks cost the same everywhere. */
static void prepare_files(void)
{
	int program = open("/proc/self/exe", O_RDONLY);

	dev_null = open("/dev/null", O_WRONLY);
	dev_zero = open("/dev/zero", O_RDONLY);
	must(!chroot(".") && !mkdir("/tmp", 0700));
	copy_program(program, PROGRAM_PATH);

	file = open(FILE_PATH, O_RDWR | O_CREAT, 0600);
	for (size_t i = 0; i < ARRAY_SIZE(copies); i++)
		copies[i] = dup(file);
}

static void prepare_channels(void)
{
	int room = 4 * sizeof(data);

	must(!pipe(pipe_fds) && !socketpair(AF_UNIX, SOCK_STREAM, 0, unix_fds));
	loopback_pair(SOCK_STREAM, tcp_fds);
	loopback_pair(SOCK_DGRAM, udp_fds);
	must(!setsockopt(tcp_fds[1], SOL_SOCKET, SO_SNDBUF, &room, sizeof(room)));
}

static void prepare_ranges(void)
{
	static char arguments[EXTRA_ARGS][32];

	for (int i = 0; i < EXTRA_ARGS; i++) {
		snprintf(arguments[i], sizeof(arguments[i]), "argument-%d", i + 2);
		long_argv[i + 2] = arguments[i];
	}
	/* An odd multiplier visits every 64-byte slot once, out of order. */
	for (int i = 0; i < SEGMENTS; i++)
		segments[i] = (struct iovec){ &data[i * 397 % SEGMENTS * 64], 16 };
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "--exit"))
		return 0;

	self = getpid();
	prepare_channels();
	prepare_files();
	prepare_ranges();
	install_handler();
	for (size_t i = 0; i < ARRAY_SIZE(operations); i++)
		measure(operations[i].name, operations[i].run, operations[i].calls, 1);
	return 0;
}
