// SPDX-License-Identifier: GPL-2.0
/* A cgroup's getsockopt program is given the value and length that the kernel has just written. */

#include <fcntl.h>
#include <netinet/in.h>

#include "bpf.h"
#include "meter.h"

#define FLIP 0x40

struct option {
	socklen_t length;
	union {
		struct ip_msfilter filter;
		unsigned char bytes[64];
	};
};

FIXTURE(sockopt) {
};

FIXTURE_VARIANT(sockopt) {
	int level, name;
};

FIXTURE_VARIANT_ADD(sockopt, length_shrinks) { SOL_SOCKET, SO_TYPE };
FIXTURE_VARIANT_ADD(sockopt, value_is_input_and_output) { IPPROTO_IP, IP_MSFILTER };

FIXTURE_SETUP(sockopt)
{
}

FIXTURE_TEARDOWN(sockopt)
{
}

/* Flip a bit in the first byte of every option, until this process ends. */
static void attach_program(void)
{
	const struct bpf_insn code[] = {
		INSN(BPF_LDX | BPF_MEM | BPF_DW, 2, 1, offsetof(struct bpf_sockopt, optval)),
		INSN(BPF_LDX | BPF_MEM | BPF_DW, 3, 1, offsetof(struct bpf_sockopt, optval_end)),
		INSN(BPF_ALU64 | BPF_MOV | BPF_X, 4, 2),
		INSN(BPF_ALU64 | BPF_ADD | BPF_K, 4, .imm = 1),
		INSN(BPF_JMP | BPF_JGT | BPF_X, 4, 3, .off = 3),
		INSN(BPF_LDX | BPF_MEM | BPF_B, 0, 2),
		INSN(BPF_ALU64 | BPF_XOR | BPF_K, 0, .imm = FLIP),
		INSN(BPF_STX | BPF_MEM | BPF_B, 2, 0),
		INSN(BPF_ALU64 | BPF_MOV | BPF_K, 0, .imm = 1),
		INSN(BPF_JMP | BPF_EXIT),
	};
	static union bpf_attr program = {
		.prog_type = BPF_PROG_TYPE_CGROUP_SOCKOPT,
		.expected_attach_type = BPF_CGROUP_GETSOCKOPT,
	};
	static union bpf_attr link = { .link_create.attach_type = BPF_CGROUP_GETSOCKOPT };

	link.link_create.prog_fd = must(load_program(&program, code, ARRAY_SIZE(code)));
	link.link_create.target_fd = must(open("/sys/fs/cgroup", O_RDONLY));
	must(bpf(BPF_LINK_CREATE, &link));
}

TEST_F(sockopt, program_sees_the_result)
{
	struct ip_mreq group = { { htonl(INADDR_ALLRTRS_GROUP) }, { htonl(INADDR_LOOPBACK) } };
	int sock = must(socket(AF_INET, SOCK_DGRAM, 0));
	struct option plain = { sizeof(plain.bytes), { .bytes = {} } }, filtered;
	struct meter written;

	must(setsockopt(sock, IPPROTO_IP, IP_ADD_MEMBERSHIP, &group, sizeof(group)));
	/* The kernel replaces the mode, and the room for sources by their number. */
	plain.filter = (struct ip_msfilter){ group.imr_multiaddr, group.imr_interface,
					     MCAST_INCLUDE, 4 };
	filtered = plain;
	must(getsockopt(sock, variant->level, variant->name, plain.bytes, &plain.length));
	ASSERT_LT(plain.length, filtered.length);

	attach_program();
	written = start_meter("write_throughs");
	must(getsockopt(sock, variant->level, variant->name, filtered.bytes, &filtered.length));
	expect_counted(_metadata, written, 1);

	filtered.bytes[0] ^= FLIP;
	EXPECT_EQ(plain.length, filtered.length);
	EXPECT_EQ(0, memcmp(plain.bytes, filtered.bytes, sizeof(plain.bytes)));
}

TEST_HARNESS_MAIN
