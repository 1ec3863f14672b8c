// SPDX-License-Identifier: GPL-2.0
/* The verifier rotates a log that has wrapped in place, and so reads back its own writes. */

#include "bpf.h"
#include "meter.h"

#define LENGTH		400
#define FULL_SIZE	(64 * KIB)

static int verify(char *log, size_t size)
{
	union bpf_attr attr = {
		.prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
		.log_level = 2,
		.log_buf = (unsigned long)log,
		.log_size = size,
	};
	struct bpf_insn code[LENGTH];

	for (int i = 0; i < LENGTH - 1; i++)
		code[i] = INSN(BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, .imm = i);
	code[LENGTH - 1] = INSN(BPF_JMP | BPF_EXIT);
	return load_program(&attr, code, LENGTH);
}

TEST(wrapped_log_is_the_end_of_the_full_one)
{
	static const size_t sizes[] = { 17, 128, 1000, 1025, PAGE, PAGE + 1, 3 * PAGE - 7 };
	static char full[FULL_SIZE], wrapped[FULL_SIZE];

	ASSERT_LE(0, verify(full, FULL_SIZE));
	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct meter written = start_meter("write_throughs"), hits = start_meter("hits");

		ASSERT_GT(strlen(full), sizes[i]);
		ASSERT_EQ(-1, verify(wrapped, sizes[i]));
		ASSERT_EQ(ENOSPC, errno);
		EXPECT_STREQ(full + strlen(full) - (sizes[i] - 1), wrapped);
		expect_counted(_metadata, written, 1);
		expect_counted(_metadata, hits, 1);
	}
}

TEST_HARNESS_MAIN
