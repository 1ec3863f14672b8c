// SPDX-License-Identifier: GPL-2.0
/* A few calls under a BPF program that reads the path of each openat(). */

#include <asm/ptrace.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/stat.h>

#include "../../docs/examples/insn.h"
#include "measure.h"

#define PATH_SIZE 256

static int pipe_fds[2];

/* The arguments of sys_enter are the registers and the number of the call. */
static int load_tracer(void)
{
	const int path = -PATH_SIZE, pointer = path - 8;
	static struct program p;

	emit_load(&p, BPF_REG_6, BPF_REG_1, 0);
	emit_load(&p, BPF_REG_7, BPF_REG_1, 8);
	emit_require(&p, BPF_REG_7, BPF_JEQ, SYS_openat);
	emit_sum(&p, BPF_REG_1, BPF_REG_10, pointer);
	emit_set(&p, BPF_REG_2, 8);
	emit_sum(&p, BPF_REG_3, BPF_REG_6, offsetof(struct pt_regs, rsi));
	emit_call(&p, BPF_FUNC_probe_read_kernel);
	emit_sum(&p, BPF_REG_1, BPF_REG_10, path);
	emit_set(&p, BPF_REG_2, PATH_SIZE);
	emit_load(&p, BPF_REG_3, BPF_REG_10, pointer);
	emit_call(&p, BPF_FUNC_probe_read_user_str);
	emit_return(&p);
	return load(&p, BPF_PROG_TYPE_RAW_TRACEPOINT, 0);
}

static void null_call(void)
{
	syscall(SYS_getppid);
}

static void stat_path(void)
{
	struct stat status;

	must(!stat("/dev/null", &status));
}

static void pipe_byte(void)
{
	char byte = 0;

	must(write(pipe_fds[1], &byte, 1) == 1 && read(pipe_fds[0], &byte, 1) == 1);
}

static void open_close(void)
{
	must(!close(openat(AT_FDCWD, "/dev/null", O_RDONLY)));
}

static void measure_all(const char *state)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} calls[] = {
		{ "getppid", null_call }, { "stat", stat_path },
		{ "pipe", pipe_byte }, { "openat", open_close },
	};

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		char name[80];

		snprintf(name, sizeof(name), "%s, %s", calls[i].name, state);
		measure(name, calls[i].run, 200, 1);
	}
}

int main(void)
{
	int program;

	must(!pipe(pipe_fds));
	measure_all("no tracer");
	must((program = load_tracer()) >= 0);
	measure_all("tracer loaded");
	must(attach(program, "sys_enter") >= 0);
	measure_all("tracer attached");
	return 0;
}
