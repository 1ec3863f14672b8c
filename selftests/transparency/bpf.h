/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_BPF_H
#define SELFTESTS_BPF_H

#include <linux/bpf.h>
#include <sys/syscall.h>
#include <unistd.h>

#define INSN(...) ((struct bpf_insn){ __VA_ARGS__ })

static inline int bpf(enum bpf_cmd command, union bpf_attr *attr)
{
	return syscall(SYS_bpf, command, attr, sizeof(*attr));
}

/* Load a program. @attr has its type, and whatever else the caller wants. */
static inline int load_program(union bpf_attr *attr, const struct bpf_insn *code, size_t length)
{
	attr->insns = (unsigned long)code;
	attr->insn_cnt = length;
	attr->license = (unsigned long)"GPL";
	return bpf(BPF_PROG_LOAD, attr);
}

#endif /* SELFTESTS_BPF_H */
