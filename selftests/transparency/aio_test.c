// SPDX-License-Identifier: GPL-2.0
/* One io_submit() writes a buffer, refills it and writes it again. */

#include <linux/aio_abi.h>
#include <sys/syscall.h>

#include "lib/sink.h"
#include "meter.h"

#define SIZE 4

FIXTURE(aio) {
	struct meter meter;
};

FIXTURE_VARIANT(aio) {
	/* IOCB_CMD_PWRITE refills the buffer through its file, which no hook sees. */
	int refill;
};

FIXTURE_VARIANT_ADD(aio, read_into_the_buffer) { IOCB_CMD_PREAD };
FIXTURE_VARIANT_ADD(aio, write_to_its_file) { IOCB_CMD_PWRITE };

FIXTURE_SETUP(aio)
{
	tune("elide", "0");
	self->meter = start_meter("iter_copied");
}

FIXTURE_TEARDOWN(aio)
{
	params_restore();
}

static struct iocb request(int opcode, int fd, const void *buffer, off_t offset)
{
	return (struct iocb){
		.aio_lio_opcode = opcode,
		.aio_fildes = fd,
		.aio_buf = (unsigned long)buffer,
		.aio_nbytes = SIZE,
		.aio_offset = offset,
	};
}

/* Buffered requests complete in order, before io_submit() returns. */
TEST_F(aio, second_write_sends_new_data)
{
	struct sink out = open_sink(SINK_EXT4);
	int file = must(memfd_create("buffer", 0));
	char *buffer = must(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
	struct iocb first = request(IOCB_CMD_PWRITE, out.writer, buffer, 0);
	struct iocb refill = variant->refill == IOCB_CMD_PREAD ?
			     request(IOCB_CMD_PREAD, file, buffer, SIZE) :
			     request(IOCB_CMD_PWRITE, file, "new.", 0);
	struct iocb second = request(IOCB_CMD_PWRITE, out.writer, buffer, SIZE);
	struct iocb *batch[] = { &first, &refill, &second };
	struct io_event events[ARRAY_SIZE(batch)];
	char written[2 * SIZE + 1] = {};
	aio_context_t context = 0;

	ASSERT_EQ(2 * SIZE, write(file, "old.new.", 2 * SIZE));
	must(syscall(SYS_io_setup, ARRAY_SIZE(batch), &context));
	ASSERT_EQ(3, syscall(SYS_io_submit, context, 3, batch));
	expect_counted(_metadata, self->meter, 2);

	ASSERT_EQ(3, syscall(SYS_io_getevents, context, 3, 3, events, NULL));
	for (int i = 0; i < ARRAY_SIZE(events); i++)
		EXPECT_EQ(SIZE, events[i].res);
	read_all(out.reader, written, 2 * SIZE);
	EXPECT_STREQ("old.new.", written);
}

TEST_HARNESS_MAIN
