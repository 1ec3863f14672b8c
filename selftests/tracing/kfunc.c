// SPDX-License-Identifier: GPL-2.0
/*
 * Run a BPF program whose only read of user memory is by a kfunc, and print how
 * many of its reads were tied. It needs a kernel with BTF.
 *
 * usage: kfunc BTF_ID_OF_bpf_copy_from_user_str
 */

#include <stdio.h>
#include <stdlib.h>

#include "lib/insn.h"
#include "lib/counters.h"

int main(int argc, char **argv)
{
	static const char text[] = "text";
	union bpf_attr run = {};
	struct program p = {};
	long tied;

	if (argc != 2)
		errx(2, "usage: kfunc BTF_ID");
	emit_sum(&p, BPF_REG_1, BPF_REG_10, -8);
	emit(&p, BPF_ST | BPF_MEM | BPF_DW, BPF_REG_1, 0, 0, 0);
	emit_set(&p, BPF_REG_2, 8);
	emit_set64(&p, BPF_REG_3, 0, (unsigned long)text);
	emit_set(&p, BPF_REG_4, 0);
	emit(&p, BPF_JMP | BPF_CALL, 0, BPF_PSEUDO_KFUNC_CALL, 0, atoi(argv[1]));
	emit(&p, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
	run.test.prog_fd = must(load(&p, BPF_PROG_TYPE_SYSCALL, BPF_F_SLEEPABLE));

	tied = counter("bpf_tied");
	must(bpf(BPF_PROG_TEST_RUN, &run));
	printf("%ld\n", counter("bpf_tied") - tied);
	return run.test.retval != sizeof(text);
}
