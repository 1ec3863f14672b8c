// SPDX-License-Identifier: GPL-2.0
/* A call that takes the pages of approved bytes, and fetches nothing, uses those bytes or fails. */

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "kselftest_harness.h"
#include "lib/counters.h"
#include "lib/sink.h"
#include "target.h"

#define SIZE	(3 * PAGE)

static long by_write(struct target *target)
{
	return write(target->args[0], (void *)target->args[1], SIZE);
}

static long by_zerocopy(struct target *target)
{
	return send(target->args[0], (void *)target->args[1], SIZE, MSG_ZEROCOPY);
}

static long by_vmsplice(struct target *target)
{
	return vmsplice(target->args[0], &(struct iovec){ (void *)target->args[1], SIZE }, 1, 0);
}

static void go_direct(int fd)
{
	must(fcntl(fd, F_SETFL, O_DIRECT));
}

static void allow_zerocopy(int fd)
{
	must(setsockopt(fd, SOL_SOCKET, SO_ZEROCOPY, &(int){ 1 }, sizeof(int)));
}

FIXTURE(source) {
};

FIXTURE_VARIANT(source) {
	enum sink_kind kind;
	long nr;
	long (*send)(struct target *target);
	void (*prepare)(int fd);
};

FIXTURE_VARIANT_ADD(source, tls) { SINK_TLS, SYS_write, by_write };
FIXTURE_VARIANT_ADD(source, direct) { SINK_EXT4, SYS_write, by_write, go_direct };
FIXTURE_VARIANT_ADD(source, zerocopy) { SINK_TCP, SYS_sendto, by_zerocopy, allow_zerocopy };
FIXTURE_VARIANT_ADD(source, vmsplice) { SINK_PIPE, SYS_vmsplice, by_vmsplice };

FIXTURE_SETUP(source)
{
}

FIXTURE_TEARDOWN(source)
{
}

/* The supervisor reads from the middle of one page to that of the next, and then all changes. */
TEST_F(source, gives_the_approved_bytes)
{
	char *bytes = memset(map_low(SIZE), 'o', SIZE), *sent = map_low(SIZE);
	struct sink sink = open_sink(variant->kind);
	struct target target = { variant->nr, { sink.writer, (long)bytes },
				 .instead = variant->send };

	if (variant->prepare)
		variant->prepare(sink.writer);
	intercept(&target);
	ASSERT_EQ(PAGE, read_target(&target, sent, bytes + PAGE / 2, PAGE, 0));
	memset(bytes, 'n', SIZE);
	ASSERT_EQ(SIZE, finish(&target));

	read_all(sink.reader, sent, SIZE);
	EXPECT_TRUE(all_bytes_are(sent, 'n', PAGE / 2));
	EXPECT_TRUE(all_bytes_are(sent + PAGE / 2, 'o', PAGE));
	EXPECT_TRUE(all_bytes_are(sent + PAGE / 2 + PAGE, 'n', SIZE - PAGE / 2 - PAGE));
}

static long splice_vector(struct target *target)
{
	return vmsplice(target->args[0], (void *)target->args[1], 1, 0);
}

/* The pipe goes on showing the program's own page, as it does without a supervisor. */
TEST(approved_neighbours_change_nothing)
{
	struct iovec *vector = map_low(PAGE);
	struct sink pipe = open_sink(SINK_PIPE);
	struct target target = { SYS_vmsplice, { pipe.writer, (long)vector },
				 .instead = splice_vector };
	char *byte = (char *)(vector + 1), seen[sizeof(*vector)];

	*vector = (struct iovec){ byte, 1 };
	intercept(&target);
	ASSERT_EQ(sizeof(seen), read_target(&target, seen, vector, sizeof(seen), 0));
	ASSERT_EQ(1, finish(&target));
	*byte = 'n';
	read_all(pipe.reader, seen, 1);
	EXPECT_EQ('n', seen[0]);
}

TEST(a_destination_is_the_programs_own_page)
{
	struct sink file = open_sink(SINK_EXT4);
	char *page = map_low(PAGE), byte;
	struct target target = { SYS_read, { file.reader, (long)page, PAGE } };

	must(write(file.writer, memset(map_low(PAGE), 'n', PAGE), PAGE));
	go_direct(file.reader);
	intercept(&target);
	ASSERT_EQ(1, read_target(&target, &byte, page, 1, 0));
	ASSERT_EQ(PAGE, finish(&target));
	EXPECT_TRUE(all_bytes_are(page, 'n', PAGE));
}

/* The kernel takes the page of a shared futex to learn which it is. */
TEST(a_read_only_futex_still_works)
{
	int file = must(memfd_create("", 0)), word;
	struct target target = { SYS_futex, { 0, FUTEX_WAKE, 1 } };

	must(ftruncate(file, PAGE));
	target.args[0] = (long)must(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, file, 0));
	intercept(&target);
	ASSERT_EQ(sizeof(word),
		  read_target(&target, &word, (void *)target.args[0], sizeof(word), 0));
	EXPECT_EQ(0, finish(&target));
}

/* As in mm/gup_test.h. This stands for a driver that pins pages and reads them itself. */
struct pin_longterm_test {
	__u64 addr, size;
	__u32 flags;
};

#define PIN_LONGTERM_TEST_START	_IOW('g', 7, struct pin_longterm_test)
#define PIN_LONGTERM_TEST_STOP	_IO('g', 8)
#define USE_FAST		2

TEST(a_driver_that_pins_them_is_refused)
{
	int driver = must(open("/sys/kernel/debug/gup_test", O_RDWR));
	char *pages = memset(map_low(2 * PAGE), 'o', 2 * PAGE), byte;

	for (int round = 0; round < 4; round++) {
		const bool approved = round % 2;
		struct pin_longterm_test pin = { (long)pages, PAGE, round < 2 ? USE_FAST : 0 };
		struct target target = { SYS_ioctl,
					 { driver, PIN_LONGTERM_TEST_START, (long)&pin } };
		long refused = counter("refused_approved");

		intercept(&target);
		ASSERT_EQ(1, read_target(&target, &byte, pages + PAGE - approved, 1, 0));
		EXPECT_EQ(approved ? -EFAULT : 0, finish(&target));
		EXPECT_EQ(refused + approved, counter("refused_approved"));
		must(ioctl(driver, PIN_LONGTERM_TEST_STOP));
	}
}

TEST_HARNESS_MAIN
