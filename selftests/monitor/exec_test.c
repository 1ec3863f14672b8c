// SPDX-License-Identifier: GPL-2.0
/* A tracer's reads of a long command line are tied, and the room for them is given back. */

#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>

#include "kselftest_harness.h"
#include "lib/counters.h"
#include "lib/hold.h"
#include "lib/spawn.h"
#include "tracer.h"

#define ARGUMENTS	(MAX_READS / 2)
#define SIZE		(32 * KIB / ARGUMENTS)

struct command {
	char *path, *argv[ARGUMENTS + 1];
	int output;
	bool go;
};

/* It makes no other system call once the tracer is armed. */
static int execute(void *arg)
{
	struct command *command = arg;

	dup2(command->output, STDOUT_FILENO);
	__atomic_store_n(&command->output, -1, __ATOMIC_RELEASE);
	while (!__atomic_load_n(&command->go, __ATOMIC_ACQUIRE))
		;
	return syscall(SYS_execve, command->path, command->argv, NULL);
}

static void change(void *last)
{
	memset(last, 'n', SIZE - 1);
}

TEST(of_64_arguments_and_32_kib)
{
	const int output = must(memfd_create("output", 0));
	struct command command = { map_text(own_path, PAGE), .output = output };
	char *echoed = map_low(ARGUMENTS * SIZE);
	long no_room = counter("bpf_untied_no_room"), held = counter("memory_bytes");
	struct bpf_read reads[MAX_READS];
	struct tracer tracer;
	struct hold hold;
	pid_t child;

	for (int i = 0; i < ARGUMENTS; i++) {
		command.argv[i] = memset(map_low(PAGE), 'o', SIZE - 1);
		reads[2 * i] = (struct bpf_read){ BPF_FUNC_probe_read_user, &command.argv[i], 8 };
		reads[2 * i + 1] = (struct bpf_read){
			BPF_FUNC_probe_read_user_str, command.argv[i], PAGE
		};
	}
	memcpy(command.argv[0], ECHO_ARGUMENTS, sizeof(ECHO_ARGUMENTS));
	hold_page(&hold, command.path, change, command.argv[ARGUMENTS - 1]);
	child = must(clone(execute, map_low(64 * KIB) + 64 * KIB, CLONE_VM | SIGCHLD, &command));
	while (__atomic_load_n(&command.output, __ATOMIC_ACQUIRE) >= 0)
		sched_yield();
	tracer = attach_tracer("sys_enter", child, reads, MAX_READS);
	arm(tracer);
	__atomic_store_n(&command.go, true, __ATOMIC_RELEASE);
	ASSERT_EQ(0, reap(child));
	ASSERT_TRUE(hold_end(&hold));

	ASSERT_EQ((ARGUMENTS - 1) * (SIZE - 1), pread(output, echoed, ARGUMENTS * SIZE, 0));
	EXPECT_TRUE(all_bytes_are(echoed, 'o', (ARGUMENTS - 1) * (SIZE - 1)));
	EXPECT_EQ(SIZE, tracer.trace->results[MAX_READS - 1]);
	EXPECT_EQ(no_room, counter("bpf_untied_no_room"));
	EXPECT_GT(held + 8 * KIB, counter("memory_bytes"));
}

TEST_HARNESS_MAIN
