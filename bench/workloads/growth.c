// SPDX-License-Identifier: GPL-2.0
/* Calls that have many pieces, each at two sizes that are ten times apart. */

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <liburing.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "measure.h"

#define MOST		10000
#define MOST_SEGMENTS	1000
#define FIELDS		16
#define RECORD		8192

static long count;
static int file, udp[2], stream[2], full[2];
static _Alignas(4096) char heap[MOST_SEGMENTS * RECORD / 2], in[1 << 20];
static char *arenas[2];
static struct iovec segments[MOST_SEGMENTS * FIELDS];
static struct mmsghdr messages[MOST_SEGMENTS];
static char *strings[MOST + 1];
static struct io_uring ring;

static void as_strings(void)
{
	for (long i = 0; i < count; i++)
		strings[i] = memcpy(&heap[i * 16], "an-argument", sizeof("an-argument"));
	strings[count] = NULL;
}

/* The file is no program, so the call ends when it has copied the strings. */
static void execute(void)
{
	must(execve("file", strings, NULL) && errno == ENOEXEC);
}

static void as_messages(void)
{
	for (long i = 0; i < count; i++) {
		for (long j = 0; j < FIELDS; j++)
			segments[i * FIELDS + j] = (struct iovec){ &heap[(j * count + i) * 16], 8 };
		messages[i].msg_hdr = (struct msghdr){ NULL, 0, &segments[i * FIELDS], FIELDS };
	}
}

/* Most of the datagrams are dropped. */
static void send_batch(void)
{
	must(sendmmsg(udp[1], messages, count, 0) == count);
}

static void scatter(size_t size)
{
	for (long i = 0; i < count; i++) {
		const long slot = i * 397 % count;

		segments[i] = (struct iovec){ arenas[slot % 2] + slot / 2 * RECORD, size };
	}
}

static void small_scattered(void)
{
	scatter(64);
}

static void large_scattered(void)
{
	scatter(RECORD);
}

static void separated(void)
{
	for (long i = 0; i < count; i++)
		segments[i] = i % 2 ? (struct iovec){ arenas[0] + i * 1024, 1000 } :
				      (struct iovec){ arenas[1] + i / 2 % 10 * 64, 8 };
}

static void repeated(void)
{
	for (long i = 0; i < count; i++)
		segments[i] = (struct iovec){ heap, 4096 };
}

static void write_file(void)
{
	must(pwritev(file, segments, count, 0) > 0);
}

static void write_nothing(void)
{
	must(writev(full[1], segments, count) < 0 && errno == EAGAIN);
}

/* The socket takes a few segments at a time, so the request is issued again and again. */
static void send_by_ring(void)
{
	struct msghdr message = { .msg_iov = segments, .msg_iovlen = count };
	struct io_uring_cqe *done;

	io_uring_prep_sendmsg(io_uring_get_sqe(&ring), stream[1], &message, MSG_WAITALL);
	must(io_uring_submit(&ring) == 1);
	for (long left = count * RECORD, got; left; left -= got)
		must((got = read(stream[0], in, sizeof(in))) > 0);
	must(!io_uring_wait_cqe(&ring, &done) && done->res == count * RECORD);
	io_uring_cqe_seen(&ring, done);
}

static void as_groups(void)
{
	for (long i = 0; i < count; i++)
		((gid_t *)heap)[i] = i;
}

static void set_groups(void)
{
	must(!setgroups(count, (gid_t *)heap));
}

static void as_zeros(void)
{
	memset(heap, 0, count * sizeof(long));
}

/* The kernel reads the words beyond its own nodes one by one, downwards. */
static void set_policy(void)
{
	must(!syscall(SYS_set_mempolicy, 0, heap, count * 64));
}

static void as_no_files(void)
{
	as_zeros();
	memset(in, -1, count * sizeof(int));
}

/* It reads a tag and a descriptor by turns. */
static void register_files(void)
{
	must(!io_uring_register_files_tags(&ring, (int *)in, (__u64 *)heap, count));
	must(!io_uring_unregister_files(&ring));
}

static const struct {
	const char *name;
	void (*prepare)(void);
	void (*run)(void);
	long most;
} rows[] = {
	{ "execve, short strings", as_strings, execute, MOST },
	{ "sendmmsg, messages of 16 fields", as_messages, send_batch, MOST_SEGMENTS },
	{ "writev, scattered segments", small_scattered, write_file, MOST_SEGMENTS },
	{ "writev, the same to a full socket", small_scattered, write_nothing, MOST_SEGMENTS },
	{ "writev, records and ten separators", separated, write_file, MOST_SEGMENTS },
	{ "writev, one page again and again", repeated, write_file, MOST_SEGMENTS },
	{ "io_uring, scattered segments in retries", large_scattered, send_by_ring, MOST_SEGMENTS },
	{ "setgroups, groups", as_groups, set_groups, MOST },
	{ "set_mempolicy, words of a node mask", as_zeros, set_policy, 500 },
	{ "io_uring, registered files", as_no_files, register_files, 1000 },
};

int main(void)
{
	int text;

	arenas[0] = heap;
	arenas[1] = mmap(NULL, sizeof(heap), PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	must(arenas[1] != MAP_FAILED);
	memset(heap, 1, sizeof(heap));
	file = open("data", O_RDWR | O_CREAT, 0600);
	must(write(file, heap, sizeof(heap)) == sizeof(heap));
	/* For a file that is not text, the kernel would try to load a module. */
	text = creat("file", 0700);
	must(write(text, "text", 4) == 4 && !close(text));
	loopback_pair(SOCK_DGRAM, udp);
	must(!socketpair(AF_UNIX, SOCK_STREAM, 0, stream));
	must(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, full));
	while (write(full[1], in, 4096) > 0)
		;
	errno = -io_uring_queue_init(8, &ring, 0);
	must(!errno);

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		for (count = rows[i].most / 10; count <= rows[i].most; count *= 10) {
			char name[80];

			snprintf(name, sizeof(name), "%s/%ld", rows[i].name, count);
			rows[i].prepare();
			measure(name, rows[i].run, 1, 1);
		}
	}
	return 0;
}
