// SPDX-License-Identifier: GPL-2.0
/*
 * O_DIRECT on part A of a page, against fork() and writes to parts A and B: the
 * three cases of Table 1 in "Copy-on-Pin: The Missing Piece for Correct
 * Copy-on-Write". The I/O's second segment is held, so that each case's steps
 * happen after the page is pinned and before the device sees it.
 */

#include <fcntl.h>
#include <sys/uio.h>

#include "kselftest_harness.h"
#include "lib/hold.h"
#include "lib/sink.h"

#define PART (PAGE / 2)

struct scene {
	char *a, *b;
	int file;
	/* Each carries one signal between the two processes. */
	struct sink go, done;
	void (*steps)(struct scene *scene);
	long pins;
};

static struct scene *set_up(void)
{
	struct scene *scene = map_low(sizeof(*scene));

	scene->a = map_low(PAGE);
	scene->b = scene->a + PART;
	scene->file = must(open(".", O_TMPFILE | O_RDWR | O_DIRECT, 0600));
	must(pwrite(scene->file, memset(scene->a, 'f', PAGE), PAGE, 0));
	memset(scene->a, 'o', PAGE);
	scene->go = open_sink(SINK_PIPE);
	scene->done = open_sink(SINK_PIPE);
	return scene;
}

static void post(struct sink signal)
{
	must(write(signal.writer, "", 1));
}

static void await(struct sink signal)
{
	read_all(signal.reader, &(char){ 0 }, 1);
}

static long pins_held(void)
{
	static const char path[] = "/sys/devices/system/node/node0/vmstat";

	/* Fold in the per-CPU counts. */
	must(write_text("/proc/sys/vm/stat_refresh", "1"));
	return read_keyed(path, "nr_foll_pin_acquired") - read_keyed(path, "nr_foll_pin_released");
}

static void while_pinned(void *arg)
{
	struct scene *scene = arg;

	scene->pins = pins_held();
	scene->steps(scene);
}

/* Read or write part A, and run @steps in the middle. Returns whether all of that happened. */
static bool transfer(struct scene *scene, typeof(preadv) *call,
		     void (*steps)(struct scene *scene))
{
	struct iovec segments[] = { { scene->a, PART }, { map_low(PAGE), PART } };
	long pins_before = pins_held();
	struct hold hold;
	ssize_t done;

	scene->steps = steps;
	hold_page(&hold, segments[1].iov_base, while_pinned, scene);
	done = call(scene->file, segments, ARRAY_SIZE(segments), 0);
	return hold_end(&hold) && done == PAGE && scene->pins > pins_before;
}

static bool file_starts_with(struct scene *scene, char value)
{
	char *contents = map_low(PAGE);

	return pread(scene->file, contents, PAGE, 0) == PAGE && all_bytes_are(contents, value, PART);
}

/* Change part B here, and wait until the other process has changed part A. */
static void change_b_then_a(struct scene *scene)
{
	memset(scene->b, 'b', PART);
	post(scene->go);
	await(scene->done);
}

static void change_a_when_told(struct scene *scene)
{
	await(scene->go);
	memset(scene->a, 'a', PART);
	post(scene->done);
}

static void fork_and_change(struct scene *scene)
{
	pid_t child = must(fork());

	if (!child) {
		change_a_when_told(scene);
		_exit(0);
	}
	change_b_then_a(scene);
	reap(child);
}

TEST(write_then_fork)
{
	struct scene *scene = set_up();

	ASSERT_TRUE(transfer(scene, pwritev, fork_and_change));
	EXPECT_TRUE(file_starts_with(scene, 'o'));
}

TEST(fork_then_write)
{
	struct scene *scene = set_up();
	pid_t child = must(fork());

	if (!child)
		_exit(!transfer(scene, pwritev, change_b_then_a));
	change_a_when_told(scene);
	ASSERT_EQ(0, reap(child));
	EXPECT_TRUE(file_starts_with(scene, 'o'));
}

TEST(read_then_fork)
{
	struct scene *scene = set_up();

	ASSERT_TRUE(transfer(scene, preadv, fork_and_change));
	EXPECT_TRUE(all_bytes_are(scene->a, 'f', PART));
	EXPECT_TRUE(all_bytes_are(scene->b, 'b', PART));
}

TEST_HARNESS_MAIN
