// SPDX-License-Identifier: GPL-2.0
/*
 * O_DIRECT on part A of a page, against fork() and writes to parts A and B: the
 * three cases of Table 1 in "Copy-on-Pin: The Missing Piece for Correct
 * Copy-on-Write". Each case's steps happen after the page is pinned and before
 * the device sees it. Another call may fetch the page before or after the pin,
 * and must get the same bytes again after the I/O. A kernel built without
 * SafeFetch has no such call.
 */

#include <fcntl.h>
#include <sys/uio.h>

#include "kselftest_harness.h"
#include "lib/refetch.h"
#include "lib/sink.h"
#include "meter.h"
#include "ring.h"

#define PART (PAGE / 2)

enum fetch { NO_FETCH, BEFORE_PIN, AFTER_PIN };

struct scene {
	char *a, *b;
	int file;
	/* Each carries one signal between the two processes. */
	struct sink go, done;
	void (*steps)(struct scene *scene);
	long pins;
	enum fetch fetch;
	struct refetch *call;
};

static struct scene *set_up(enum fetch fetch)
{
	struct scene *scene = map_low(sizeof(*scene));

	tune("snapshot", "1");
	tune("snapshot_min", "4K");
	scene->fetch = has_safefetch() ? fetch : NO_FETCH;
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
	static const char path[] = "/proc/vmstat";

	/* Fold in the per-CPU counts. */
	must(write_text("/proc/sys/vm/stat_refresh", "1"));
	return read_keyed(path, "nr_foll_pin_acquired") - read_keyed(path, "nr_foll_pin_released");
}

static void while_pinned(void *arg)
{
	struct scene *scene = arg;

	scene->pins = pins_held();
	if (scene->fetch == AFTER_PIN)
		scene->call = refetch_begin(scene->a, PAGE);
	scene->steps(scene);
}

/* The I/O's second segment is held, once its first has been pinned. */
static bool directly(struct scene *scene, bool writes)
{
	struct iovec segments[] = { { scene->a, PART }, { map_low(PAGE), PART } };
	struct hold hold;
	ssize_t done;

	hold_page(&hold, segments[1].iov_base, while_pinned, scene);
	done = (writes ? pwritev : preadv)(scene->file, segments, ARRAY_SIZE(segments), 0);
	return hold_end(&hold) && done == PAGE;
}

static bool by_fixed_buffer(struct scene *scene, bool writes)
{
	struct ring ring = open_ring(0);
	int results[RING_ENTRIES];

	must(syscall(SYS_io_uring_register, ring.fd, IORING_REGISTER_BUFFERS,
		     &(struct iovec){ scene->a, PART }, 1));
	while_pinned(scene);
	ring_add(&ring, writes ? IORING_OP_WRITE_FIXED : IORING_OP_READ_FIXED, scene->file,
		 scene->a, PART);
	ring_run(&ring, results);
	/* The end of a ring unpins only later. */
	must(syscall(SYS_io_uring_register, ring.fd, IORING_UNREGISTER_BUFFERS, NULL, 0));
	return results[0] == PART;
}

/* Read or write part A, and run @steps in the middle. Returns whether all of that happened. */
static bool transfer(struct scene *scene, typeof(directly) *io, bool writes,
		     void (*steps)(struct scene *scene))
{
	long pins_before = pins_held();

	scene->steps = steps;
	if (scene->fetch == BEFORE_PIN)
		scene->call = refetch_begin(scene->a, PAGE);
	if (!io(scene, writes) || scene->pins <= pins_before)
		return false;
	if (scene->call && !refetch_end(scene->call))
		errx(1, "the second fetch differed");
	return true;
}

static bool file_starts_with(struct scene *scene, char value)
{
	char *contents = map_low(PAGE);

	return pread(scene->file, contents, PAGE, 0) == PAGE &&
	       all_bytes_are(contents, value, PART);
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

/* Returns whether a child has written part A as it was when it pinned it. */
static bool write_from_a_child(struct scene *scene, typeof(directly) *io)
{
	pid_t child = must(fork());

	if (!child)
		_exit(!transfer(scene, io, true, change_b_then_a));
	change_a_when_told(scene);
	return !reap(child) && file_starts_with(scene, 'o');
}

FIXTURE(pinned) {
	struct scene *scene;
};

FIXTURE_VARIANT(pinned) {
	typeof(directly) *io;
	enum fetch fetch;
};

FIXTURE_VARIANT_ADD(pinned, direct) { directly };
FIXTURE_VARIANT_ADD(pinned, direct_after_a_fetch) { directly, BEFORE_PIN };
FIXTURE_VARIANT_ADD(pinned, direct_before_a_fetch) { directly, AFTER_PIN };
FIXTURE_VARIANT_ADD(pinned, fixed_after_a_fetch) { by_fixed_buffer, BEFORE_PIN };
FIXTURE_VARIANT_ADD(pinned, fixed_before_a_fetch) { by_fixed_buffer, AFTER_PIN };

FIXTURE_SETUP(pinned)
{
	self->scene = set_up(variant->fetch);
}

FIXTURE_TEARDOWN(pinned)
{
	params_restore();
}

static bool froze_unless_pinned(struct scene *scene)
{
	return !scene->call || scene->call->frozen == (scene->fetch == BEFORE_PIN);
}

TEST_F(pinned, write_then_fork)
{
	ASSERT_TRUE(transfer(self->scene, variant->io, true, fork_and_change));
	EXPECT_TRUE(file_starts_with(self->scene, 'o'));
	EXPECT_TRUE(froze_unless_pinned(self->scene));
}

/* Here the page is not frozen in either order, since the parent maps it too. */
TEST_F(pinned, fork_then_write)
{
	EXPECT_TRUE(write_from_a_child(self->scene, variant->io));
}

TEST_F(pinned, read_then_fork)
{
	ASSERT_TRUE(transfer(self->scene, variant->io, false, fork_and_change));
	EXPECT_TRUE(all_bytes_are(self->scene->a, 'f', PART));
	EXPECT_TRUE(all_bytes_are(self->scene->b, 'b', PART));
	EXPECT_TRUE(froze_unless_pinned(self->scene));
}

/* The child inherits a page that is frozen, and pins it. */
TEST_F(pinned, fetch_then_fork_then_write)
{
	struct refetch *call = has_safefetch() ? refetch_begin(self->scene->a, PAGE) : NULL;

	EXPECT_TRUE(write_from_a_child(self->scene, variant->io));
	if (call) {
		EXPECT_TRUE(refetch_end(call));
		EXPECT_EQ(1, call->frozen);
	}
}

TEST_HARNESS_MAIN
