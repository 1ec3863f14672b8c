// SPDX-License-Identifier: GPL-2.0
/* A vector names some bytes twice, and the segment between the two is written over them. */

#include <fcntl.h>
#include <sys/uio.h>

#include "meter.h"
#include "ring.h"

#define OLD 'o'
#define NEW 'n'

/* The call writes three parts from @memory on, and the second is its own first source. */
FIXTURE(overwritten) {
	char *memory;
	int file;
	struct iovec vector[3];
};

typedef long write_t(FIXTURE_DATA(overwritten) * self, size_t total);

static long by_pwritev(FIXTURE_DATA(overwritten) * self, size_t total)
{
	return pwritev(self->file, self->vector, 3, 0);
}

static long by_io_uring(FIXTURE_DATA(overwritten) * self, size_t total)
{
	struct ring ring = open_ring(0);
	int results[RING_ENTRIES];

	ring_add(&ring, IORING_OP_WRITEV, self->file, self->vector, 3);
	ring_run(&ring, results);
	return results[0];
}

static long by_process_vm_writev(FIXTURE_DATA(overwritten) * self, size_t total)
{
	return process_vm_writev(getpid(), self->vector, 3, &(struct iovec){ self->memory, total },
				 1, 0);
}

static long by_proc_mem(FIXTURE_DATA(overwritten) * self, size_t total)
{
	return pwritev(must(open("/proc/self/mem", O_WRONLY)), self->vector, 3,
		       (off_t)self->memory);
}

FIXTURE_VARIANT(overwritten) {
	write_t *write;
	const char *directory;
	int flags;
};

FIXTURE_VARIANT_ADD(overwritten, ext4) { by_pwritev, ".", MAP_SHARED };
FIXTURE_VARIANT_ADD(overwritten, tmpfs) { by_pwritev, "/dev/shm", MAP_SHARED };
FIXTURE_VARIANT_ADD(overwritten, private_mapping) { by_pwritev, ".", MAP_PRIVATE };
FIXTURE_VARIANT_ADD(overwritten, io_uring) { by_io_uring, ".", MAP_SHARED };
FIXTURE_VARIANT_ADD(overwritten, remote_file) { by_process_vm_writev, "/dev/shm", MAP_SHARED };
FIXTURE_VARIANT_ADD(overwritten, remote_private) { by_process_vm_writev, ".", MAP_PRIVATE };
FIXTURE_VARIANT_ADD(overwritten, proc_mem) { by_proc_mem, ".", MAP_PRIVATE };

FIXTURE_SETUP(overwritten)
{
}

FIXTURE_TEARDOWN(overwritten)
{
	params_restore();
}

static void expect_new_bytes(struct __test_metadata *_metadata, FIXTURE_DATA(overwritten) * self,
			     const FIXTURE_VARIANT(overwritten) * variant, size_t part)
{
	const size_t total = 3 * part;

	self->file = must(open(variant->directory, O_TMPFILE | O_RDWR, 0600));
	must(pwrite(self->file, memset(map_low(total), OLD, total), total, 0));
	self->memory = must(mmap(NULL, total, PROT_READ | PROT_WRITE,
				 variant->flags, self->file, 0));
	self->vector[0] = self->vector[2] = (struct iovec){ self->memory + part, part };
	self->vector[1] = (struct iovec){ memset(map_low(part), NEW, part), part };

	ASSERT_EQ(total, variant->write(self, total));
	EXPECT_TRUE(all_bytes_are(self->memory, OLD, part));
	EXPECT_TRUE(all_bytes_are(self->memory + part, NEW, 2 * part));
}

TEST_F(overwritten, pages)
{
	expect_new_bytes(_metadata, self, variant, 4 * PAGE);
}

TEST_F(overwritten, parts_of_pages)
{
	expect_new_bytes(_metadata, self, variant, PAGE + 100);
}

TEST_F(overwritten, more_than_can_be_copied)
{
	expect_new_bytes(_metadata, self, variant, 2 * MIB + 100);
}

TEST_F(overwritten, without_elision)
{
	tune("elide", "0");
	expect_new_bytes(_metadata, self, variant, PAGE);
}

TEST_HARNESS_MAIN
