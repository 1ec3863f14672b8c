// SPDX-License-Identifier: GPL-2.0
/* perf walks the live user stack from under a fetch, and leaves the fetch undisturbed. */

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "lib/hold.h"
#include "lib/sink.h"
#include "meter.h"

#define RING_PAGES	256
#define OLD_CALLER	0x1111111111UL
#define NEW_CALLER	0x2222222222UL

struct frame {
	unsigned long next, caller;
};

struct sample {
	struct perf_event_header header;
	__u64 depth, addresses[];
};

/* No sample is ever consumed, so the ring does not wrap. */
static struct perf_event_mmap_page *start_sampling(int event, long period)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = event,
		.sample_period = period,
		.sample_type = PERF_SAMPLE_CALLCHAIN,
		.exclude_user = 1,
		.exclude_callchain_kernel = 1,
	};
	int fd = must(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0));

	return must(mmap(NULL, (1 + RING_PAGES) * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));
}

static int samples_from(struct perf_event_mmap_page *ring, unsigned long caller)
{
	void *next = (void *)ring + ring->data_offset;
	void *end = next + __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
	int count = 0;

	for (struct sample *sample; (sample = next) != end; next += sample->header.size)
		count += sample->header.type == PERF_RECORD_SAMPLE && sample->depth &&
			 sample->addresses[sample->depth - 1] == caller;
	return count;
}

/* Call writev() with @frame as the only frame on the stack. */
static long writev_from(struct frame *frame, long fd, struct iovec *segments, long count)
{
	long result = SYS_writev;

	asm volatile("xchg %%rbx, %%rbp; syscall; xchg %%rbx, %%rbp"
		     : "+a"(result) : "b"(frame), "D"(fd), "S"(segments), "d"(count)
		     : "rcx", "r11", "memory");
	return result;
}

FIXTURE(callchain) {
	struct sink sink;
	struct frame frame;
	struct meter fresh;
};

FIXTURE_SETUP(callchain)
{
	tune("elide", "0");
	self->sink = open_sink(SINK_UNIX_STREAM);
	self->frame = (struct frame){ .caller = OLD_CALLER };
	self->fresh = start_meter("skipped_fresh");
}

FIXTURE_TEARDOWN(callchain)
{
	params_restore();
	expect_counted(_metadata, self->fresh, 1);
}

static void change_caller(void *frame)
{
	((struct frame *)frame)->caller = NEW_CALLER;
}

/* The frame is fetched, then changed, and then sampled at the last segment's fault. */
TEST_F(callchain, in_a_page_fault)
{
	struct iovec segments[] = {
		{ &self->frame, sizeof(self->frame) }, { map_low(PAGE), 1 }, { map_low(PAGE), 1 },
	};
	struct perf_event_mmap_page *ring = start_sampling(PERF_COUNT_SW_PAGE_FAULTS, 1);
	struct frame sent;
	struct hold hold;

	hold_page(&hold, segments[1].iov_base, change_caller, &self->frame);
	ASSERT_EQ(sizeof(sent) + 2, writev_from(&self->frame, self->sink.writer, segments, 3));
	ASSERT_TRUE(hold_end(&hold));

	read_all(self->sink.reader, &sent, sizeof(sent));
	EXPECT_EQ(OLD_CALLER, sent.caller);
	EXPECT_LE(1, samples_from(ring, OLD_CALLER));
	EXPECT_LE(1, samples_from(ring, NEW_CALLER));
}

/* Many small segments keep the kernel inside the cache for most of the call. */
TEST_F_TIMEOUT(callchain, in_an_interrupt, 300)
{
	struct perf_event_mmap_page *ring = start_sampling(PERF_COUNT_SW_CPU_CLOCK, 1000000);
	unsigned char bytes[2 * UIO_MAXIOV], sent[UIO_MAXIOV];
	struct iovec segments[UIO_MAXIOV];

	for (int round = 0; samples_from(ring, OLD_CALLER) < 200; round++) {
		for (int i = 0; i < UIO_MAXIOV; i++) {
			bytes[2 * i] = round + i;
			segments[i] = (struct iovec){ &bytes[2 * i], 1 };
		}
		ASSERT_EQ(UIO_MAXIOV,
			  writev_from(&self->frame, self->sink.writer, segments, UIO_MAXIOV));
		read_all(self->sink.reader, sent, UIO_MAXIOV);
		for (int i = 0; i < UIO_MAXIOV; i++)
			ASSERT_EQ(bytes[2 * i], sent[i]);
	}
}

TEST_HARNESS_MAIN
