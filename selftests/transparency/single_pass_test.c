// SPDX-License-Identifier: GPL-2.0
/* Loops that read each of their items once are not limited by a budget. */

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>

#include "bpf.h"
#include "meter.h"

/* Even at four bytes an item, this is more than the control budget below. */
#define ITEMS	40000
#define PAGES	64

FIXTURE(once) {
	struct meter once;
};

FIXTURE_SETUP(once)
{
	tune("control_budget", "128K");
	tune("bulk_budget", "0");
	tune("strict", "1");
	self->once = start_meter("skipped_once");
}

FIXTURE_TEARDOWN(once)
{
	params_restore();
	expect_counted(_metadata, self->once, PAGES);
}

/* Every third address is a page on node 0, and the others are not mapped. */
static void expect_page_status(struct __test_metadata *_metadata, const int *nodes)
{
	static void *pages[ITEMS];
	static int status[ITEMS];
	void *present = memset(map_low(PAGE), 1, PAGE);

	for (int i = 0; i < ITEMS; i++) {
		pages[i] = i % 3 ? NULL : present;
		status[i] = 1;
	}
	ASSERT_EQ(0, syscall(SYS_move_pages, 0, ITEMS, pages, nodes, status, 0));
	for (int i = 0; i < ITEMS; i++)
		ASSERT_EQ(i % 3 ? -EFAULT : 0, status[i]);
}

TEST_F(once, move_pages_query)
{
	expect_page_status(_metadata, NULL);
}

TEST_F(once, move_pages_move)
{
	expect_page_status(_metadata, map_low(ITEMS * sizeof(int)));
}

/* Returns the number of items that the command dealt with. */
static int run_batch(enum bpf_cmd command, int map, __u32 *keys, __u32 *values)
{
	static union bpf_attr attr;

	attr.batch.map_fd = map;
	attr.batch.count = ITEMS;
	attr.batch.keys = (unsigned long)keys;
	attr.batch.values = (unsigned long)values;
	must(bpf(command, &attr));
	return attr.batch.count;
}

static long look_up(int map, __u32 key)
{
	static union bpf_attr attr;
	__u32 value;

	attr.map_fd = map;
	attr.key = (unsigned long)&key;
	attr.value = (unsigned long)&value;
	return bpf(BPF_MAP_LOOKUP_ELEM, &attr) ? -errno : (long)value;
}

TEST_F_TIMEOUT(once, bpf_batches, 300)
{
	static union bpf_attr create = {
		.map_type = BPF_MAP_TYPE_HASH,
		.key_size = sizeof(__u32),
		.value_size = sizeof(__u32),
		.max_entries = ITEMS,
	};
	static __u32 keys[ITEMS], values[ITEMS];
	int map = must(bpf(BPF_MAP_CREATE, &create));

	for (int i = 0; i < ITEMS; i++) {
		keys[i] = i;
		values[i] = 7 * i;
	}
	ASSERT_EQ(ITEMS, run_batch(BPF_MAP_UPDATE_BATCH, map, keys, values));
	for (int i = ITEMS - 1; i >= 0; i -= 101)
		ASSERT_EQ(values[i], look_up(map, i));
	ASSERT_EQ(ITEMS, run_batch(BPF_MAP_DELETE_BATCH, map, keys, NULL));
	EXPECT_EQ(-ENOENT, look_up(map, ITEMS - 1));
}

/* Every other source page is absent, which sends the copy to its sleeping retry. */
static void expect_uffd_copy(struct __test_metadata *_metadata, int sharing)
{
	const size_t size = PAGES * PAGE;
	char *from = map_low(size);
	char *to = must(mmap(NULL, size, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0));
	struct uffdio_register range = { { (long)to, size }, UFFDIO_REGISTER_MODE_MISSING };
	struct uffdio_copy copy = { (long)to, (long)from, size };
	int uffd = must(syscall(SYS_userfaultfd, O_CLOEXEC));

	for (int page = 1; page < PAGES; page += 2)
		memset(from + page * PAGE, page, PAGE);
	must(ioctl(uffd, UFFDIO_API, &(struct uffdio_api){ UFFD_API }));
	must(ioctl(uffd, UFFDIO_REGISTER, &range));
	ASSERT_EQ(0, ioctl(uffd, UFFDIO_COPY, &copy));
	EXPECT_EQ(0, memcmp(to, from, size));
}

TEST_F(once, uffdio_copy_private)
{
	expect_uffd_copy(_metadata, MAP_PRIVATE);
}

TEST_F(once, uffdio_copy_shared)
{
	expect_uffd_copy(_metadata, MAP_SHARED);
}

TEST_HARNESS_MAIN
