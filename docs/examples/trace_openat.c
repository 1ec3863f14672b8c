// SPDX-License-Identifier: GPL-2.0
/*
 * A BPF tracer that prints, on standard error, the path of each openat() that
 * a 64-bit command's own threads make. Nothing in it is specific to SafeFetch,
 * yet with SafeFetch the path that it prints is the one that the kernel opens.
 */

#include <asm/ptrace.h>
#include <errno.h>
#include <stddef.h>
#include <stdio.h>

#include "command.h"
#include "insn.h"

#define PATH_SIZE	256	/* longer paths are cut short */
#define QUEUE_LENGTH	16384	/* further paths are dropped until some are printed */

static int create_queue(void)
{
	union bpf_attr attr = {
		.map_type = BPF_MAP_TYPE_QUEUE,
		.value_size = PATH_SIZE,
		.max_entries = QUEUE_LENGTH,
	};

	return check(bpf(BPF_MAP_CREATE, &attr), "create a BPF map");
}

/* The arguments of sys_enter are the registers and the number of the call. */
static void trace(pid_t process, int queue)
{
	const int path = -PATH_SIZE, pointer = path - 8;
	static struct program p;

	emit_load(&p, BPF_REG_6, BPF_REG_1, 0);
	emit_load(&p, BPF_REG_7, BPF_REG_1, 8);
	emit_require(&p, BPF_REG_7, BPF_JEQ, SYS_openat);
	emit_call(&p, BPF_FUNC_get_current_pid_tgid);
	emit(&p, BPF_ALU64 | BPF_RSH | BPF_K, BPF_REG_0, 0, 0, 32);
	emit_require(&p, BPF_REG_0, BPF_JEQ, process);

	/* bpf_probe_read_kernel(&pointer, 8, &regs->si) */
	emit_sum(&p, BPF_REG_1, BPF_REG_10, pointer);
	emit_set(&p, BPF_REG_2, 8);
	emit_sum(&p, BPF_REG_3, BPF_REG_6, offsetof(struct pt_regs, rsi));
	emit_call(&p, BPF_FUNC_probe_read_kernel);

	/* bpf_probe_read_user_str(path, PATH_SIZE, pointer), which empties path if it fails */
	emit_sum(&p, BPF_REG_1, BPF_REG_10, path);
	emit_set(&p, BPF_REG_2, PATH_SIZE);
	emit_load(&p, BPF_REG_3, BPF_REG_10, pointer);
	emit_call(&p, BPF_FUNC_probe_read_user_str);

	/* bpf_map_push_elem(queue, path, 0) */
	emit_set64(&p, BPF_REG_1, BPF_PSEUDO_MAP_FD, queue);
	emit_sum(&p, BPF_REG_2, BPF_REG_10, path);
	emit_set(&p, BPF_REG_3, 0);
	emit_call(&p, BPF_FUNC_map_push_elem);
	emit_return(&p);

	check(attach(check(load(&p, BPF_PROG_TYPE_RAW_TRACEPOINT, 0), "load the BPF program"),
		     "sys_enter"), "attach the BPF program");
}

static void print_paths(int queue)
{
	char path[PATH_SIZE];
	union bpf_attr attr = {};

	attr.map_fd = queue;
	attr.value = (unsigned long)path;
	while (!bpf(BPF_MAP_LOOKUP_AND_DELETE_ELEM, &attr))
		fprintf(stderr, "openat %s\n", *path ? path : "(empty, or not in memory)");
	if (errno != ENOENT)
		err(FAILED, "read the BPF map");
	fflush(stderr);
}

int main(int argc, char **argv)
{
	int queue, status, go[2];
	pid_t child, ended;
	char byte = 0;

	if (argc < 2)
		errx(FAILED, "usage: trace_openat COMMAND [ARGUMENT...]");
	queue = create_queue();

	/* The child waits until it is traced. */
	check(pipe(go), "pipe");
	child = check(fork(), "fork");
	if (!child) {
		close(go[1]);
		if (read(go[0], &byte, 1) != 1)
			return FAILED;
		close(go[0]);
		execute(argv + 1);
	}
	trace(child, queue);
	check(write(go[1], &byte, 1), "write");

	setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
	do {
		usleep(20000);
		ended = check(waitpid(child, &status, WNOHANG), "waitpid");
		print_paths(queue);
	} while (!ended);
	return exit_status(status);
}
