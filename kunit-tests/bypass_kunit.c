// SPDX-License-Identifier: GPL-2.0
/* The reads inside a scope that go around the cache, and their counters. */

#include "readers.h"

#include <linux/anon_inodes.h>
#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/nmi.h>
#include <asm/apic.h>

/* Each case caches the first half of these bytes, and then bypasses the cache for all. */
#define LEN	(2 * SFT_UNIT)

static struct sft *set_up(struct kunit *test)
{
	struct sft *f = test->priv;

	sft_open(f);
	sft_fetch(f, 0, LEN / 2);
	return f;
}

/* @got has the live bytes, the counter @stat moved, and the cache did not change. */
static void expect_bypassed(struct sft *f, const void *got, const char *stat)
{
	KUNIT_EXPECT_MEMEQ(f->test, got, f->live, LEN);
	KUNIT_EXPECT_EQ(f->test, sft_counted(f, stat), 1);
	sft_change(f);
	sft_fetch(f, 0, LEN);
}

static void fresh_reads_live(struct kunit *test)
{
	const struct sft_reader *reader = test->param_value;
	struct sft *f = set_up(test);
	u8 *want = f->got + PAGE_SIZE;

	memset(f->live, 0, LEN);
	KUNIT_EXPECT_EQ(test, safefetch_fresh(sft_call(reader, f->got, f->user, LEN)), LEN);
	SFT_EXPECT_COUNTED(f, "skipped_fresh", 1);
	KUNIT_EXPECT_EQ(test, sft_check(f).bytes, LEN / 2);

	safefetch_close();
	KUNIT_ASSERT_EQ(test, sft_call(reader, want, f->user, LEN), LEN);
	KUNIT_EXPECT_MEMEQ(test, f->got, want, LEN);
}

static void rust_reads_live(struct kunit *test)
{
	struct sft *f = set_up(test);

	KUNIT_EXPECT_EQ(test, sft_rust_read_fresh(f->user).value, *(u64 *)f->live);
	KUNIT_EXPECT_EQ(test, sft_rust_read_fresh(f->user + f->size).error, -EFAULT);
	SFT_EXPECT_COUNTED(f, "skipped_fresh", 2);
	sft_fetch(f, 0, LEN);
}

/* The opt-out ends with its block, and user access stays open throughout. */
static void raw_block_reads_live(struct kunit *test)
{
	struct sft *f = set_up(test);
	u8 before = 0, inside = 0, after = 0;
	const u8 __user *from = f->user;

	if (user_read_access_begin(from, 1)) {
		unsafe_get_user(before, from, out);
		{
			safefetch_raw_block();

			unsafe_get_user(inside, from, out);
		}
		unsafe_get_user(after, from, out);
out:
		user_read_access_end();
	}
	KUNIT_EXPECT_EQ(test, before, f->frozen[0]);
	KUNIT_EXPECT_EQ(test, inside, f->live[0]);
	KUNIT_EXPECT_EQ(test, after, f->frozen[0]);
}

static void once_replays_but_does_not_record(struct kunit *test)
{
	const struct sft_reader *reader = test->param_value;
	struct sft *f = test->priv;

	if (reader->extent == SFT_ZEROS)
		memset(f->live, 0, LEN);
	set_up(test);
	KUNIT_EXPECT_TRUE(test, safefetch_once(sft_read(f, reader, 0, LEN)));

	/* A scan is recorded regardless. */
	KUNIT_EXPECT_EQ(test, sft_counted(f, "skipped_once") > 0,
			reader->extent == SFT_ALL);
	sft_freeze(f, 0, reader->extent == SFT_ALL ? 0 : LEN);
	sft_fetch(f, 0, LEN);
	sft_fetch(f, 0, LEN);
}

static void once_needs_no_memory(struct kunit *test)
{
	struct sft *f = set_up(test);

	safefetch_test_fail_after(0);
	for (size_t at = 0; at < f->size; at += 64) {
		KUNIT_ASSERT_EQ(test, safefetch_once(copy_from_user(f->got, f->user + at, 32)), 0);
		sft_verify(f, at, f->got, 32);
	}
}

static void nofault_copy_is_fresh(struct kunit *test)
{
	struct sft *f = set_up(test);

	KUNIT_EXPECT_EQ(test, copy_from_user_nofault(f->got, f->user, LEN), 0);
	expect_bypassed(f, f->got, "skipped_fresh");
}

static void nofault_strings_are_fresh(struct kunit *test)
{
	struct sft *f = set_up(test);

	f->live[LEN - 1] = '\0';
	KUNIT_EXPECT_EQ(test, strncpy_from_user_nofault(f->got, f->user, 100), LEN);
	expect_bypassed(f, f->got, "skipped_fresh");

	f->live[3] = '\0';
	KUNIT_EXPECT_EQ(test, strnlen_user_nofault(f->user, 100), 4);
}

/* A read by code that has interrupted the case. */
static struct intruder {
	const void __user *from;
	u8 got[LEN];
	bool armed;
	size_t left;
} intruder;

static void arm(struct sft *f)
{
	intruder = (struct intruder){ .from = f->user, .armed = true, .left = LEN };
}

static void intrude(void)
{
	pagefault_disable();
	intruder.left = __copy_from_user_inatomic(intruder.got, intruder.from, LEN);
	pagefault_enable();
	WRITE_ONCE(intruder.armed, false);
}

/* Stay on this CPU until the interrupt that @raise sends it has come. */
static void interrupt_self(struct sft *f, void (*raise)(void))
{
	arm(f);
	preempt_disable();
	raise();
	for (int us = 0; us < 10 * USEC_PER_SEC && READ_ONCE(intruder.armed); us++)
		udelay(1);
	preempt_enable();
}

static void handle_irq_work(struct irq_work *work)
{
	intrude();
}

static void raise_irq(void)
{
	static struct irq_work work = IRQ_WORK_INIT_HARD(handle_irq_work);

	irq_work_queue(&work);
}

static void interrupt_reads_live(struct kunit *test)
{
	struct sft *f = test->priv;

	/* Before the scope's first fetch, which takes another path. */
	sft_open(f);
	interrupt_self(f, raise_irq);
	KUNIT_ASSERT_EQ(test, intruder.left, 0);
	expect_bypassed(f, intruder.got, "skipped_interrupt");

	interrupt_self(set_up(test), raise_irq);
	KUNIT_ASSERT_EQ(test, intruder.left, 0);
	expect_bypassed(f, intruder.got, "skipped_interrupt");
}

/* Only then does <linux/nmi.h> declare register_nmi_handler(). */
#ifdef CONFIG_HAVE_ACPI_APEI_NMI
static int handle_nmi(unsigned int type, struct pt_regs *regs)
{
	if (!READ_ONCE(intruder.armed))
		return NMI_DONE;
	intruder.left = copy_from_user_nmi(intruder.got, intruder.from, LEN);
	WRITE_ONCE(intruder.armed, false);
	return NMI_HANDLED;
}

static void raise_nmi(void)
{
	__apic_send_IPI(smp_processor_id(), NMI_VECTOR);
}

static void nmi_copy_is_fresh(struct kunit *test)
{
	struct sft *f = set_up(test);

	KUNIT_ASSERT_EQ(test, register_nmi_handler(NMI_LOCAL, handle_nmi, 0, "safefetch"), 0);
	interrupt_self(f, raise_nmi);
	unregister_nmi_handler(NMI_LOCAL, "safefetch");
	KUNIT_ASSERT_EQ(test, intruder.left, 0);
	expect_bypassed(f, intruder.got, "skipped_fresh");
}
#endif

static vm_fault_t handle_fault(struct vm_fault *vmf)
{
	intrude();
	vmf->page = alloc_page(GFP_KERNEL | __GFP_ZERO);
	return vmf->page ? 0 : VM_FAULT_OOM;
}

static int map_with_handler(struct file *file, struct vm_area_struct *vma)
{
	static const struct vm_operations_struct ops = { .fault = handle_fault };

	vma->vm_ops = &ops;
	return 0;
}

/* The cache is busy while the read that fills it takes a page fault. */
static void fault_handler_reads_live(struct kunit *test)
{
	static const struct file_operations ops = { .mmap = map_with_handler };
	struct file *file = anon_inode_getfile("safefetch", &ops, NULL, O_RDONLY);
	struct sft *f = set_up(test);
	unsigned long addr;
	u32 word;

	sft_keep_file(f, file);
	addr = kunit_vm_mmap(test, file, 0, PAGE_SIZE, PROT_READ, MAP_PRIVATE, 0);
	KUNIT_ASSERT_FALSE(test, IS_ERR_VALUE(addr));

	arm(f);
	KUNIT_ASSERT_EQ(test, get_user(word, (u32 __user *)addr), 0);
	KUNIT_EXPECT_EQ(test, word, 0);
	KUNIT_ASSERT_EQ(test, intruder.left, 0);
	expect_bypassed(f, intruder.got, "skipped_busy");
}

static struct kunit_case bypass_cases[] = {
	KUNIT_CASE_PARAM(fresh_reads_live, sft_each_reader),
	KUNIT_CASE_PARAM(once_replays_but_does_not_record, sft_each_reader),
	KUNIT_CASE(rust_reads_live),
	KUNIT_CASE(raw_block_reads_live),
	KUNIT_CASE(once_needs_no_memory),
	KUNIT_CASE(nofault_copy_is_fresh),
	KUNIT_CASE(nofault_strings_are_fresh),
	KUNIT_CASE(interrupt_reads_live),
#ifdef CONFIG_HAVE_ACPI_APEI_NMI
	KUNIT_CASE(nmi_copy_is_fresh),
#endif
	KUNIT_CASE(fault_handler_reads_live),
	{}
};
SFT_SUITE(bypass);
