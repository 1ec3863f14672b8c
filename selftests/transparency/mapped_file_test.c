// SPDX-License-Identifier: GPL-2.0
/*
 * A writev() names a buffer twice, and the first copy is overwritten through a
 * mapping of the file. The page cache must not have served as the snapshot.
 */

#include <fcntl.h>
#include <sys/uio.h>

#include "lib/hold.h"
#include "meter.h"

/* A write faults in up to 2 MiB ahead, and must not reach the held page before its first copy. */
#define GAP (2 * MIB + PAGE)

FIXTURE(mapped) {
	struct meter meter;
};

FIXTURE_VARIANT(mapped) {
	const char *directory;
	size_t size;
};

FIXTURE_VARIANT_ADD(mapped, ext4_page) { ".", PAGE };
FIXTURE_VARIANT_ADD(mapped, ext4_pages) { ".", 16 * PAGE };
FIXTURE_VARIANT_ADD(mapped, tmpfs_page) { "/dev/shm", PAGE };
FIXTURE_VARIANT_ADD(mapped, tmpfs_pages) { "/dev/shm", 16 * PAGE };

FIXTURE_SETUP(mapped)
{
	self->meter = start_meter("hits");
}

FIXTURE_TEARDOWN(mapped)
{
}

static void overwrite(void *arg)
{
	struct iovec *range = arg;

	memset(range->iov_base, 'm', range->iov_len);
}

TEST_F(mapped, second_copy_is_the_buffer)
{
	const size_t size = variant->size, total = 2 * size + GAP;
	struct iovec buffer = { memset(map_low(size), 'b', size), size };
	struct iovec segments[] = { buffer, { map_low(GAP), GAP }, buffer };
	int file = must(open(variant->directory, O_TMPFILE | O_RDWR, 0600));
	char *mapping = must(mmap(NULL, total, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
	struct iovec first_copy = { mapping, size };
	struct hold hold;

	must(ftruncate(file, total));
	hold_page(&hold, segments[1].iov_base + GAP - PAGE, overwrite, &first_copy);
	ASSERT_EQ(total, writev(file, segments, ARRAY_SIZE(segments)));
	ASSERT_TRUE(hold_end(&hold));

	expect_counted(_metadata, self->meter, size / PAGE);
	EXPECT_TRUE(all_bytes_are(mapping, 'm', size));
	EXPECT_TRUE(all_bytes_are(mapping + size + GAP, 'b', size));
}

TEST_HARNESS_MAIN
