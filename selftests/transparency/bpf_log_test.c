// SPDX-License-Identifier: GPL-2.0
/* The verifier rotates a log that has wrapped in place, and so reads back its own writes. */

#include "bpf.h"
#include "meter.h"

#define SHORT		400
#define LONG		4000
#define FULL_SIZE	(64 * KIB)

static int verify(char *log, size_t size, int length)
{
	union bpf_attr attr = {
		.prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
		.log_level = 2,
		.log_buf = (unsigned long)log,
		.log_size = size,
	};
	struct bpf_insn code[LONG];

	for (int i = 0; i < length - 1; i++)
		code[i] = INSN(BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, .imm = i);
	code[length - 1] = INSN(BPF_JMP | BPF_EXIT);
	return load_program(&attr, code, length);
}

TEST(wrapped_log_is_the_end_of_the_full_one)
{
	static const size_t sizes[] = { 17, 128, 1000, 1025, PAGE, PAGE + 1, 3 * PAGE - 7 };
	static char full[FULL_SIZE], wrapped[FULL_SIZE];

	ASSERT_LE(0, verify(full, FULL_SIZE, SHORT));
	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct meter once = start_meter("skipped_once");

		ASSERT_GT(strlen(full), sizes[i]);
		ASSERT_EQ(-1, verify(wrapped, sizes[i], SHORT));
		ASSERT_EQ(ENOSPC, errno);
		EXPECT_STREQ(full + strlen(full) - (sizes[i] - 1), wrapped);
		expect_counted(_metadata, once, 1);
	}
}

FIXTURE(small_budget) {
};

FIXTURE_SETUP(small_budget)
{
	tune("control_budget", "128K");
}

FIXTURE_TEARDOWN(small_budget)
{
	params_restore();
}

/* libbpf tries again with a larger log after ENOSPC, and after no other error. */
TEST_F(small_budget, larger_log_is_still_too_small)
{
	static char full[MIB], wrapped[160 * KIB];

	ASSERT_LE(0, verify(full, sizeof(full), LONG));
	ASSERT_GT(strlen(full), sizeof(wrapped));
	ASSERT_EQ(-1, verify(wrapped, sizeof(wrapped), LONG));
	ASSERT_EQ(ENOSPC, errno);
	EXPECT_EQ(0, strcmp(full + strlen(full) - (sizeof(wrapped) - 1), wrapped));
}

TEST_HARNESS_MAIN
