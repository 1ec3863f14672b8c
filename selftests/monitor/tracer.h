/* SPDX-License-Identifier: GPL-2.0 */
/* A BPF program that makes a list of reads in one task, when it is told to. */
#ifndef SELFTESTS_TRACER_H
#define SELFTESTS_TRACER_H

#include <sys/mman.h>

#include "lib/insn.h"
#include "lib/util.h"

#define MAX_READS 128

struct bpf_read {
	enum bpf_func_id helper;
	const void *from;
	size_t size;
};

/* The program's memory. It runs only while @runs is not zero, and counts that down. */
struct trace {
	long runs;
	long results[MAX_READS];
	char bytes[MAX_READS][2 * PAGE];
};

struct tracer {
	struct trace *trace;
	int program, link;
};

/* Writes the program, and returns its memory. */
static inline struct trace *emit_tracer(struct program *p, pid_t task,
					const struct bpf_read *reads, int count)
{
	union bpf_attr attr = {
		.map_type = BPF_MAP_TYPE_ARRAY,
		.key_size = sizeof(int),
		.value_size = sizeof(struct trace),
		.max_entries = 1,
		.map_flags = BPF_F_MMAPABLE,
	};
	int map = must(bpf(BPF_MAP_CREATE, &attr));

	emit_call(p, BPF_FUNC_get_current_pid_tgid);
	emit(p, BPF_ALU | BPF_MOV | BPF_X, BPF_REG_0, BPF_REG_0, 0, 0);
	emit_require(p, BPF_REG_0, BPF_JEQ, task);
	emit_set64(p, BPF_REG_6, BPF_PSEUDO_MAP_VALUE, map);
	emit_load(p, BPF_REG_7, BPF_REG_6, offsetof(struct trace, runs));
	emit_require(p, BPF_REG_7, BPF_JNE, 0);
	emit_sum(p, BPF_REG_7, BPF_REG_7, -1);
	emit(p, BPF_STX | BPF_MEM | BPF_DW, BPF_REG_6, BPF_REG_7, offsetof(struct trace, runs), 0);

	for (int i = 0; i < count; i++) {
		emit_sum(p, BPF_REG_1, BPF_REG_6, offsetof(struct trace, bytes[i]));
		emit_set(p, BPF_REG_2, reads[i].size);
		emit_set64(p, BPF_REG_3, 0, (unsigned long)reads[i].from);
		emit_call(p, reads[i].helper);
		emit(p, BPF_STX | BPF_MEM | BPF_DW, BPF_REG_6, BPF_REG_0,
		     offsetof(struct trace, results[i]), 0);
	}
	emit_return(p);

	return must(mmap(NULL, sizeof(struct trace), PROT_READ | PROT_WRITE,
			 MAP_SHARED | MAP_POPULATE, map, 0));
}

static inline struct tracer load_tracer(enum bpf_prog_type type, pid_t task,
					const struct bpf_read *reads, int count)
{
	struct program p = {};
	struct tracer tracer = { emit_tracer(&p, task, reads, count) };

	tracer.program = must(load(&p, type, type == BPF_PROG_TYPE_SYSCALL ? BPF_F_SLEEPABLE : 0));
	return tracer;
}

static inline struct tracer attach_tracer(const char *tracepoint, pid_t task,
					  const struct bpf_read *reads, int count)
{
	struct tracer tracer = load_tracer(BPF_PROG_TYPE_RAW_TRACEPOINT, task, reads, count);

	tracer.link = must(attach(tracer.program, tracepoint));
	return tracer;
}

/* Have the program run in the task's next system call. */
static inline void arm(struct tracer tracer)
{
	__atomic_store_n(&tracer.trace->runs, 1, __ATOMIC_SEQ_CST);
}

#endif /* SELFTESTS_TRACER_H */
