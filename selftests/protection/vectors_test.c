// SPDX-License-Identifier: GPL-2.0
/*
 * Each way to change a page between two fetches, after section 4 of "Midas:
 * Systematic Kernel TOCTTOU Protection" (Bhattacharyya et al., 2022).
 */

#include <fcntl.h>
#include <sys/uio.h>

#include "lib/counters.h"
#include "lib/pages.h"
#include "lib/params.h"
#include "lib/protected.h"
#include "lib/sink.h"
#include "lib/steps.h"

#define OLD 'o'
#define NEW 'n'
#define SIZE 4000

/* @page is either anonymous, or a shared mapping of @file. */
FIXTURE(vector) {
	char *page, *new;
	int file;
};

static char *map_page(void *addr, int flags, int file)
{
	return must(mmap(addr, PAGE, PROT_READ | PROT_WRITE, flags, file, 0));
}

static int file_of(const char *name, const char *page, int flags)
{
	int file = must(open(name, O_RDWR | O_CREAT | O_TRUNC | flags, 0600));

	must(write(file, page, PAGE));
	return file;
}

static void store(struct _test_data_vector *self)
{
	memset(self->page, NEW, PAGE);
}

static void store_in_child(struct _test_data_vector *self)
{
	pid_t child = must(fork());

	if (!child) {
		store(self);
		_exit(0);
	}
	reap(child);
}

static void read_into(struct _test_data_vector *self)
{
	struct sink pipe = open_sink(SINK_PIPE);

	must(write(pipe.writer, self->new, PAGE));
	read_all(pipe.reader, self->page, PAGE);
}

static void write_remotely(struct _test_data_vector *self)
{
	struct iovec from = { self->new, PAGE }, to = { self->page, PAGE };

	must(process_vm_writev(getpid(), &from, 1, &to, 1, 0));
}

static void write_file(struct _test_data_vector *self)
{
	must(pwrite(self->file, self->new, PAGE, 0));
}

static void read_directly(struct _test_data_vector *self)
{
	must(pread(file_of("direct", self->new, O_DIRECT), self->page, PAGE, 0));
}

static void store_in_new_mapping(struct _test_data_vector *self)
{
	memset(map_page(NULL, MAP_SHARED, self->file), NEW, PAGE);
}

static void map_over(struct _test_data_vector *self)
{
	map_page(self->page, MAP_SHARED | MAP_FIXED, file_of("other", self->new, 0));
}

static void move_over(struct _test_data_vector *self)
{
	must(mremap(self->new, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, self->page));
}

static void unmap(struct _test_data_vector *self)
{
	must(munmap(self->page, PAGE));
	map_page(self->page, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1);
	store(self);
}

static void truncate_file(struct _test_data_vector *self)
{
	must(ftruncate(self->file, 0));
	write_file(self);
}

static void swap_out_and_store(struct _test_data_vector *self)
{
	must(madvise(self->page, PAGE, MADV_PAGEOUT));
	if (!(pagemap_entry(self->page) & PAGEMAP_SWAPPED))
		errx(1, "the page was not swapped out");
	store(self);
}

FIXTURE_VARIANT(vector) {
	void (*change)(struct _test_data_vector *self);
	bool shared;
};

FIXTURE_VARIANT_ADD(vector, sibling_thread) { store };
FIXTURE_VARIANT_ADD(vector, other_process) { store_in_child, .shared = true };
FIXTURE_VARIANT_ADD(vector, other_syscall) { read_into };
FIXTURE_VARIANT_ADD(vector, process_vm_writev) { write_remotely };
FIXTURE_VARIANT_ADD(vector, write_to_mapped_file) { write_file, .shared = true };
FIXTURE_VARIANT_ADD(vector, direct_read) { read_directly };
FIXTURE_VARIANT_ADD(vector, mapping_created) { store_in_new_mapping, .shared = true };
FIXTURE_VARIANT_ADD(vector, mapping_replaced) { map_over };
FIXTURE_VARIANT_ADD(vector, mapping_moved_over) { move_over };
FIXTURE_VARIANT_ADD(vector, unmapped) { unmap };
FIXTURE_VARIANT_ADD(vector, truncated) { truncate_file, .shared = true };
FIXTURE_VARIANT_ADD(vector, paged_out) { swap_out_and_store };

FIXTURE_SETUP(vector)
{
	self->new = memset(map_low(PAGE), NEW, PAGE);
	self->page = memset(map_low(PAGE), OLD, PAGE);
	if (variant->shared) {
		self->file = file_of("mapped", self->page, 0);
		map_page(self->page, MAP_SHARED | MAP_FIXED, self->file);
	}
}

FIXTURE_TEARDOWN(vector)
{
	params_restore();
}

/* Fetches all but the end of the page twice. */
static void expect_replay(struct __test_metadata *_metadata, struct _test_data_vector *self,
			  const struct _fixture_variant_vector *variant)
{
	char *first = map_low(PAGE), *second = map_low(PAGE), fresh[PAGE - SIZE];
	struct hold hold;
	struct step steps[] = {
		STEP(COPY, self->page, SIZE, first),
		pause_step(&hold, (void (*)(void *))variant->change, self),
		STEP(COPY, self->page, SIZE, second),
		STEP(COPY, self->page + SIZE, sizeof(fresh), fresh),
		{}
	};

	settle_pages();
	run_steps(ABI_NATIVE, steps);
	ASSERT_TRUE(hold_end(&hold));
	ASSERT_TRUE(all_bytes_are(first, OLD, SIZE));

	/* The bytes next to the cached ones show that the change took place. */
	ASSERT_EQ(0, steps[3].result);
	ASSERT_TRUE(all_bytes_are(fresh, NEW, sizeof(fresh)));

	EXPECT_PROTECTED(!steps[2].result && all_bytes_are(second, OLD, SIZE));
}

TEST_F(vector, replays_a_copy)
{
	param_set("snapshot", "0");
	expect_replay(_metadata, self, variant);
}

/* A shared page has writers that freezing would not stop, so it must be copied. */
TEST_F(vector, replays_a_snapshot)
{
	const char *way = variant->shared ? "snapshot_declined_mapping" : "snapshots";
	long before;

	freeze_from("4000");
	before = counter(way);
	expect_replay(_metadata, self, variant);
	EXPECT_GT(counter(way), before);
}

TEST_HARNESS_MAIN
