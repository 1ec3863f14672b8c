/* SPDX-License-Identifier: GPL-2.0 */
/* Just enough to write and load a BPF program without a compiler or libbpf. */
#ifndef EXAMPLES_INSN_H
#define EXAMPLES_INSN_H

#include <linux/bpf.h>
#include <sys/syscall.h>
#include <unistd.h>

struct program {
	struct bpf_insn code[BPF_MAXINSNS];
	unsigned int length;
};

static inline int bpf(enum bpf_cmd command, union bpf_attr *attr)
{
	return syscall(SYS_bpf, command, attr, sizeof(*attr));
}

static inline void emit(struct program *program, int code, int dst, int src, int off, int imm)
{
	program->code[program->length++] = (struct bpf_insn){ code, dst, src, off, imm };
}

static inline void emit_set(struct program *program, int dst, int value)
{
	emit(program, BPF_ALU64 | BPF_MOV | BPF_K, dst, 0, 0, value);
}

/* dst = src + offset */
static inline void emit_sum(struct program *program, int dst, int src, int offset)
{
	emit(program, BPF_ALU64 | BPF_MOV | BPF_X, dst, src, 0, 0);
	emit(program, BPF_ALU64 | BPF_ADD | BPF_K, dst, 0, 0, offset);
}

/* dst = *(u64 *)(src + offset) */
static inline void emit_load(struct program *program, int dst, int src, int offset)
{
	emit(program, BPF_LDX | BPF_MEM | BPF_DW, dst, src, offset, 0);
}

/* @kind is zero for a number, or says how to take @value: BPF_PSEUDO_MAP_FD, for one. */
static inline void emit_set64(struct program *program, int dst, int kind, __u64 value)
{
	emit(program, BPF_LD | BPF_IMM | BPF_DW, dst, kind, 0, value);
	emit(program, 0, 0, 0, 0, value >> 32);
}

static inline void emit_call(struct program *program, enum bpf_func_id helper)
{
	emit(program, BPF_JMP | BPF_CALL, 0, 0, 0, helper);
}

static inline void emit_return(struct program *program)
{
	emit_set(program, BPF_REG_0, 0);
	emit(program, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

/* Return unless the jump condition @test holds between @reg and @value. */
static inline void emit_require(struct program *program, int reg, int test, int value)
{
	emit(program, BPF_JMP | test | BPF_K, reg, 0, 2, value);
	emit_return(program);
}

/* Returns a descriptor, or -1 with errno set. */
static inline int load(const struct program *program, enum bpf_prog_type type, __u32 flags)
{
	union bpf_attr attr = {
		.prog_type = type,
		.prog_flags = flags,
		.insns = (unsigned long)program->code,
		.insn_cnt = program->length,
		.license = (unsigned long)"GPL",
	};

	return bpf(BPF_PROG_LOAD, &attr);
}

/* The program runs until the descriptor that this returns is closed. */
static inline int attach(int program, const char *tracepoint)
{
	union bpf_attr attr = {};

	attr.raw_tracepoint.name = (unsigned long)tracepoint;
	attr.raw_tracepoint.prog_fd = program;
	return bpf(BPF_RAW_TRACEPOINT_OPEN, &attr);
}

#endif /* EXAMPLES_INSN_H */
