// SPDX-License-Identifier: GPL-2.0
/* Arguments that later kernels read in a scoped_user_*_access() block. */

#include <sys/socket.h>
#include <time.h>

#include "kselftest_harness.h"
#include "target.h"

static long poll_nothing(struct target *target)
{
	return syscall(SYS_pselect6, 0, NULL, NULL, NULL, &(struct timespec){}, target->args[0]);
}

TEST(signal_mask_of_pselect6_stays_fixed)
{
	const unsigned long mask = 0;
	struct { const void *mask; size_t size; } pack = { &mask, sizeof(mask) }, seen;
	struct target target = { SYS_pselect6, { (long)&pack }, .instead = poll_nothing };

	intercept(&target);
	ASSERT_EQ(sizeof(pack), read_target(&target, &seen, &pack, sizeof(pack), 0));
	pack.size = 1;
	EXPECT_EQ(0, finish(&target));
}

TEST(room_for_a_socket_address_stays_fixed)
{
	struct sockaddr address = {};
	socklen_t room = 0, seen;
	struct target target = {
		SYS_getsockname,
		{ must(socket(AF_UNIX, SOCK_DGRAM, 0)), (long)&address, (long)&room }
	};

	intercept(&target);
	ASSERT_EQ(sizeof(room), read_target(&target, &seen, &room, sizeof(room), 0));
	room = sizeof(address);
	ASSERT_EQ(0, finish(&target));
	EXPECT_EQ(0, address.sa_family);
	EXPECT_EQ(sizeof(address.sa_family), room);
}

TEST_HARNESS_MAIN
