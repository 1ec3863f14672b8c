// SPDX-License-Identifier: GPL-2.0
/*
 * racer SECONDS CGROUP: keep workers running in CGROUP, kill them at random,
 * and print their tally. A worker is this program without arguments.
 */

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "lib/counters.h"
#include "stress.h"

#define WORKERS		3
#define MEAN_LIFE	30	/* seconds */
#define SHARED		"/dev/shm/racer"

char *arena;
int arena_fd;
struct tally *tally;

static void map_shared(void)
{
	arena_fd = must(open(SHARED, O_RDWR | O_CREAT | O_CLOEXEC, 0600));
	must(ftruncate(arena_fd, ARENA_SIZE + PAGE));
	arena = must(mmap(NULL, ARENA_SIZE + PAGE, PROT_READ | PROT_WRITE, MAP_SHARED,
			  arena_fd, 0));
	tally = (struct tally *)(arena + ARENA_SIZE);
	must(mmap(arena + ARENA_SIZE / 2, ARENA_SIZE / 2, PROT_READ | PROT_WRITE,
		  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
}

static void *disturb(void *unused)
{
	for (;;) {
		for (int i = 0; i < 50; i++)
			disturb_bytes();
		disturb_mapping();
		if (!below(4))
			send_aliased();
		usleep(1000);
	}
	return NULL;
}

static _Noreturn void start_over(void)
{
	/* The timer outlives the handler. */
	signal(SIGALRM, SIG_IGN);
	execl("/proc/self/exe", "racer", NULL);
	_exit(1);
}

static void work(void)
{
	int driver = must(open(SAFEFETCH_DEBUGFS "driver", O_RDWR | O_CLOEXEC));
	pthread_t thread;

	srandom(getpid() ^ time(NULL));
	start_interrupts();
	/* Half of the workers run without injected faults, and so get further. */
	write_text("/proc/self/make-it-fail", below(2) ? "1" : "0");
	if (pthread_create(&thread, NULL, disturb, NULL))
		return;

	while (below(2000)) {
		pid_t child = below(200) ? -1 : fork();

		check_double_fetch(driver);
		if (!child)
			_exit(0);
		if (child > 0)
			waitpid(child, NULL, 0);
	}
	start_over();
}

static pid_t spawn(const char *procs)
{
	pid_t child = must(fork());

	if (child)
		return child;
	setpgid(0, 0);
	must(write_text(procs, "0"));
	start_over();
}

static bool has_ended(pid_t worker)
{
	siginfo_t info = {};

	must(waitid(P_PID, worker, &info, WEXITED | WNOHANG | WNOWAIT));
	return info.si_pid;
}

static void stop(pid_t worker)
{
	kill(-worker, SIGKILL);
	kill(worker, SIGKILL);
	reap(worker);
}

int main(int argc, char **argv)
{
	pid_t workers[WORKERS];
	char *procs;
	time_t end;

	map_shared();
	if (argc != 3) {
		work();
		return 1;
	}

	end = time(NULL) + atol(argv[1]);
	must(asprintf(&procs, "%s/cgroup.procs", argv[2]));
	for (int i = 0; i < WORKERS; i++)
		workers[i] = spawn(procs);
	while (time(NULL) < end) {
		sleep(1);
		for (int i = 0; i < WORKERS; i++) {
			if (has_ended(workers[i]) || !below(MEAN_LIFE)) {
				stop(workers[i]);
				workers[i] = spawn(procs);
			}
		}
	}
	for (int i = 0; i < WORKERS; i++)
		stop(workers[i]);

	printf("%ld %ld %ld\n", tally->compared, tally->changed, tally->failed);
	return 0;
}
