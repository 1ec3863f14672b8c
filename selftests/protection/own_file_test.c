// SPDX-License-Identifier: GPL-2.0
/* A write to a mapped file reads live only the pages that it has itself filled. */

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "lib/hold.h"
#include "lib/protected.h"

#define WRITTEN	4

FIXTURE(source) {
};

/* The page of the file that the source maps. The call writes three from the second on. */
FIXTURE_VARIANT(source) {
	int page, flags;
};

FIXTURE_VARIANT_ADD(source, before_the_write) { 0, MAP_SHARED };
FIXTURE_VARIANT_ADD(source, after_the_write) { WRITTEN, MAP_SHARED };
FIXTURE_VARIANT_ADD(source, private_copy) { 1, MAP_PRIVATE };

/* Its writes fault in one page at a time. */
FIXTURE_SETUP(source)
{
	must(mkdir("ramfs", 0700));
	must(mount("test", "ramfs", "ramfs", 0, NULL));
}

FIXTURE_TEARDOWN(source)
{
	must(umount2("ramfs", MNT_DETACH));
	must(rmdir("ramfs"));
}

static void change(void *page)
{
	memset(page, 'n', PAGE);
}

TEST_F(source, is_replayed)
{
	int file = must(open("ramfs/file", O_CREAT | O_RDWR, 0600));
	struct iovec vector[] = { { NULL, PAGE }, { map_low(PAGE), PAGE }, { NULL, PAGE } };
	char *source, last[PAGE];
	struct hold hold;

	must(ftruncate(file, (WRITTEN + 1) * PAGE));
	source = must(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, variant->flags, file,
			   variant->page * PAGE));
	vector[0].iov_base = vector[2].iov_base = memset(source, 'o', PAGE);
	hold_page(&hold, vector[1].iov_base, change, source);
	ASSERT_EQ(3 * PAGE, pwritev(file, vector, 3, PAGE));
	ASSERT_TRUE(hold_end(&hold));

	ASSERT_EQ(PAGE, pread(file, last, PAGE, 3 * PAGE));
	EXPECT_PROTECTED(all_bytes_are(last, 'o', PAGE));
}

TEST_HARNESS_MAIN
