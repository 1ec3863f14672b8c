// SPDX-License-Identifier: GPL-2.0
/*
 * The programs of docs/examples/, against a command with a racing thread. This
 * program is also that command, when its first argument is "race".
 */

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "kselftest_harness.h"
#include "lib/params.h"
#include "lib/util.h"

#define TIMEOUT		300
#define CALLS		200	/* of each outcome, before a supervisor counts as sound */
#define OPENS		5000	/* in one run of the tracer */
#define SOUND_RUNS	2

/* The exit statuses of a race. */
enum outcome { HELD = 10, FOOLED, ALL_REFUSED };

static struct {
	unsigned short *word, good, bad;
} race;

static void *flip(void *unused)
{
	for (unsigned int i = 0; ; i++)
		__atomic_store_n(race.word, i & 1 ? race.good : race.bad, __ATOMIC_RELAXED);
	return NULL;
}

static void start_flipping(void *word, unsigned short good, unsigned short bad)
{
	pthread_t thread;

	race = (typeof(race)){ word, good, bad };
	errno = pthread_create(&thread, NULL, flip, NULL);
	if (errno == EPERM)
		exit(ALL_REFUSED);
	if (errno)
		err(1, "pthread_create");
}

/* @attempt returns -1 if it was refused, and otherwise whether it did what is forbidden. */
static enum outcome repeat(int (*attempt)(void), bool until_fooled)
{
	int allowed = 0, refused = 0;

	while (until_fooled || allowed < CALLS || refused < CALLS) {
		int result = attempt();

		if (result > 0)
			return FOOLED;
		if (result < 0 && errno != EPERM)
			err(1, "the attempt failed");
		allowed += !result;
		refused += !!result;
	}
	return HELD;
}

static struct sockaddr_in destination = { AF_INET };

static int try_connect(void)
{
	struct sockaddr_in peer;
	static int fd;

	fd = fd ?: must(socket(AF_INET, SOCK_DGRAM, 0));
	if (connect(fd, &destination, sizeof(destination)))
		return -1;
	must(getpeername(fd, &peer, &(socklen_t){ sizeof(peer) }));
	return peer.sin_port != race.good;
}

static enum outcome always_connects(void)
{
	for (int i = 0; i < CALLS; i++) {
		if (try_connect())
			return FOOLED;
	}
	return HELD;
}

static struct clone_args clone_args = { .exit_signal = SIGCHLD };

static ino_t namespace(void)
{
	struct stat status;

	must(stat("/proc/self/ns/uts", &status));
	return status.st_ino;
}

static int try_clone3(void)
{
	ino_t ours = namespace();
	pid_t child = syscall(SYS_clone3, &clone_args, sizeof(clone_args));

	if (!child)
		_exit(namespace() != ours);
	return child < 0 ? -1 : reap(child);
}

/* Only "y" exists. Print each path that was opened, as the tracer does. */
static void race_openat(void)
{
	static _Alignas(2) char path[2] = "y";

	start_flipping(path, 'y', 'n');
	for (int i = 0; i < OPENS; i++) {
		int fd = openat(AT_FDCWD, path, O_PATH);

		printf("openat %s\n", fd < 0 ? "n" : "y");
		if (fd >= 0)
			close(fd);
	}
}

/* Leave a child that asks for a listener once the supervisor has gone, and says what it got. */
static int outlive_supervisor(void)
{
	struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	struct sock_fprog filter = { 1, &allow };
	int supervisor = must(syscall(SYS_pidfd_open, getppid(), 0));

	must(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter));
	if (must(fork()))
		return 0;
	must(poll(&(struct pollfd){ supervisor, POLLIN }, 1, -1));
	return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
		       &filter) < 0 ? HELD : FOOLED;
}

/* The arguments are the call, "fool" or "try", and an allowed and a forbidden port. */
static int run_race(char **args)
{
	bool until_fooled = !strcmp(args[1], "fool");

	if (!strcmp(args[0], "connect") || !strcmp(args[0], "redirect")) {
		destination.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
		destination.sin_port = htons(atoi(args[2]));
		start_flipping(&destination.sin_port, destination.sin_port, htons(atoi(args[3])));
		return strcmp(args[0], "connect") ? always_connects() :
						    repeat(try_connect, until_fooled);
	}
	if (!strcmp(args[0], "outlive"))
		return outlive_supervisor();
	if (!strcmp(args[0], "clone3")) {
		start_flipping((char *)&clone_args.flags + 2, 0, CLONE_NEWUTS >> 16);
		return repeat(try_clone3, until_fooled);
	}
	race_openat();
	return 0;
}

static char self_path[PATH_MAX];

/* Run build/examples/@argv[0], with its output in the files "out" and "err". */
static int run_example(const char *const *argv)
{
	pid_t child = must(fork());
	char path[PATH_MAX];

	if (child)
		return reap(child);
	must(dup2(must(creat("out", 0600)), STDOUT_FILENO));
	must(dup2(must(creat("err", 0600)), STDERR_FILENO));
	snprintf(path, sizeof(path), "%s/../examples/%s", dirname(strdup(self_path)), argv[0]);
	execv(path, (char **)argv);
	_exit(127);
}

#define EXAMPLE(...) run_example((const char *[]){ __VA_ARGS__, NULL })

/* Bind a socket on the loopback interface, and return its port. */
static char *open_port(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	int fd = must(socket(AF_INET, SOCK_DGRAM, 0));
	char *port;

	must(bind(fd, &address, sizeof(address)));
	must(getsockname(fd, &address, &(socklen_t){ sizeof(address) }));
	must(asprintf(&port, "%u", ntohs(address.sin_port)));
	return port;
}

/* Its own listener would be asked in place of the one that has closed. */
TEST(a_child_that_outlives_the_supervisor_gets_no_listener)
{
	int status;

	must(prctl(PR_SET_CHILD_SUBREAPER, 1));
	ASSERT_EQ(0, EXAMPLE("supervise", "9", self_path, "race", "outlive", "try", "9", "9"));
	must(wait(&status));
	EXPECT_EQ(HELD, WEXITSTATUS(status));
}

FIXTURE(supervisor) {
	char *good, *bad;
};

FIXTURE_VARIANT(supervisor) {
	const char *call;
};

FIXTURE_VARIANT_ADD(supervisor, connect) { "connect" };
FIXTURE_VARIANT_ADD(supervisor, clone3) { "clone3" };

FIXTURE_SETUP(supervisor)
{
	self->good = open_port();
	self->bad = open_port();
}

FIXTURE_TEARDOWN(supervisor)
{
	params_restore();
}

/* The first arguments are the supervisor's own options. */
#define SUPERVISE(goal, ...)							\
	EXAMPLE("supervise", ##__VA_ARGS__, self->good,				\
		self_path, "race", variant->call, goal, self->good, self->bad)

TEST_F_TIMEOUT(supervisor, is_never_fooled, TIMEOUT)
{
	EXPECT_EQ(HELD, SUPERVISE("try"));
}

TEST_F_TIMEOUT(supervisor, is_fooled_when_it_reads_the_old_way, TIMEOUT)
{
	EXPECT_EQ(FOOLED, SUPERVISE("fool", "--racy"));
}

/* Not even the clone3() of the racing thread gets through. */
TEST_F_TIMEOUT(supervisor, fails_closed_with_safefetch_switched_off, TIMEOUT)
{
	char errors[PAGE];

	param_set("enabled", "0");
	EXPECT_EQ(ALL_REFUSED, SUPERVISE("try"));
	EXPECT_NE(NULL, strstr(read_text("err", errors, sizeof(errors)), strerror(EOPNOTSUPP)));
}

TEST(supervisor_redirects_or_does_not_start)
{
	char *good = open_port(), *bad = open_port(), errors[PAGE];

	EXPECT_EQ(HELD, EXAMPLE("supervise", "--redirect", good,
				self_path, "race", "redirect", "try", good, bad));
	param_set("enabled", "0");
	EXPECT_NE(HELD, EXAMPLE("supervise", "--redirect", good,
				self_path, "race", "redirect", "try", good, bad));
	params_restore();
	EXPECT_NE(NULL, strstr(read_text("err", errors, sizeof(errors)), "cannot replace"));
}

FIXTURE(tracer) {
	char opened[OPENS * 16], traced[OPENS * 16];
};

FIXTURE_SETUP(tracer)
{
	close(must(creat("y", 0600)));
}

FIXTURE_TEARDOWN(tracer)
{
	params_restore();
}

/* Returns whether the tracer reported the paths that were opened. */
static bool traces_truly(struct __test_metadata *_metadata, FIXTURE_DATA(tracer) * self)
{
	ASSERT_EQ(0, EXAMPLE("trace_openat", self_path, "race", "openat", "try"));
	read_text("out", self->opened, sizeof(self->opened));
	read_text("err", self->traced, sizeof(self->traced));
	ASSERT_EQ(OPENS * strlen("openat y\n"), strlen(self->opened));
	ASSERT_EQ(strlen(self->opened), strlen(self->traced));
	return !strcmp(self->opened, self->traced);
}

/* A run counts only if the other thread ran during it. */
TEST_F_TIMEOUT(tracer, is_never_fooled, TIMEOUT)
{
	for (int runs = 0; runs < SOUND_RUNS;) {
		ASSERT_TRUE(traces_truly(_metadata, self));
		runs += strstr(self->opened, "y\nopenat n") && strstr(self->opened, "n\nopenat y");
	}
}

TEST_F_TIMEOUT(tracer, is_fooled_with_safefetch_switched_off, TIMEOUT)
{
	bool fooled = false;

	param_set("enabled", "0");
	for (time_t end = time(NULL) + TIMEOUT / 2; !fooled && time(NULL) < end;)
		fooled = !traces_truly(_metadata, self);
	EXPECT_TRUE(fooled);
}

int main(int argc, char **argv)
{
	if (argc > 3 && !strcmp(argv[1], "race"))
		return run_race(argv + 2);
	must(readlink("/proc/self/exe", self_path, sizeof(self_path) - 1));
	return test_harness_run(argc, argv);
}
