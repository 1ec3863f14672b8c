// SPDX-License-Identifier: GPL-2.0
/* BPF's kfuncs and sleepable helpers, which are called here as a program would call them. */

#include "fixture.h"

#include <linux/bpf.h>
#include <linux/kprobes.h>
#include <linux/safefetch_monitor.h>

/* Each reads @n bytes, none of which is a NUL, into a buffer that has room for one more. */
typedef bool read_t(void *to, const void __user *from, size_t n);

static bool copy(void *to, const void __user *from, size_t n)
{
	return !bpf_copy_from_user_proto.func((u64)to, n, (__force u64)from, 0, 0);
}

static bool copy_str(void *to, const void __user *from, size_t n)
{
	return bpf_copy_from_user_str(to, n + 1, from, 0) == n + 1;
}

#if LINUX_VERSION_MAJOR >= 7
typedef int sft_dynptr_kfunc(const struct bpf_dynptr *to, u64 at, u64 n, const void __user *from);

#define DYNPTR_READER(name, extra, result)					\
sft_dynptr_kfunc bpf_##name;							\
static bool name(void *to, const void __user *from, size_t n)			\
{										\
	struct bpf_dynptr_kern dynptr;						\
										\
	bpf_dynptr_init(&dynptr, to, BPF_DYNPTR_TYPE_LOCAL, 0, n + 1);		\
	return bpf_##name((void *)&dynptr, 0, n + (extra), from) == (result);	\
}

DYNPTR_READER(copy_from_user_dynptr, 0, 0)
DYNPTR_READER(copy_from_user_str_dynptr, 1, n + 1)
DYNPTR_READER(probe_read_user_dynptr, 0, 0)
DYNPTR_READER(probe_read_user_str_dynptr, 1, n + 1)
#endif

static const struct helper {
	const char *name;
	read_t *read;
} helpers[] = {
	{ "copy_from_user", copy },
	{ "copy_from_user_str", copy_str },
#if LINUX_VERSION_MAJOR >= 7
	{ "copy_from_user_dynptr", copy_from_user_dynptr },
	{ "copy_from_user_str_dynptr", copy_from_user_str_dynptr },
	{ "probe_read_user_dynptr", probe_read_user_dynptr },
	{ "probe_read_user_str_dynptr", probe_read_user_str_dynptr },
#endif
};
KUNIT_ARRAY_PARAM_DESC(helper, helpers, name);

static struct sft *set_up(struct kunit *test)
{
	struct sft *f = test->priv;

	sft_open(f);
	return f;
}

static void trace(struct sft *f, size_t len)
{
	const struct helper *helper = f->test->param_value;

	KUNIT_ASSERT_TRUE(f->test, helper->read(f->got, f->user, len));
	sft_verify(f, 0, f->got, len);
}

static void is_tied_to_the_call(struct kunit *test)
{
	struct sft *f = set_up(test);

	sft_fetch(f, 0, 16);
	trace(f, 100);
	SFT_EXPECT_COUNTED(f, "bpf_tied", 1);
	sft_freeze(f, 0, 100);
	sft_fetch(f, 0, 100);
}

/* As after a futex operation, or getdents(). */
static void sees_what_the_call_has_written_unseen(struct kunit *test)
{
	struct sft *f = set_up(test);

	sft_fetch(f, 0, 16);
	safefetch_unseen_write(f->user, 16);
	sft_forget(f);
	trace(f, 16);
	SFT_EXPECT_COUNTED(f, "bpf_untied_changed", 1);
}

static void cannot_fail_the_call(struct kunit *test)
{
	struct sft *f = set_up(test);

	safefetch_test_fail_after(0);
	trace(f, f->size - 1);
	safefetch_test_fail_after(-1);
	KUNIT_EXPECT_EQ(test, sft_check(f).bytes, 0);
	sft_fetch(f, 0, f->size);
}

#ifdef CONFIG_KPROBES
static struct sft *traced;

static noinline __no_sanitize_coverage void probed(void)
{
	WRITE_ONCE(traced, NULL);
}

static int on_breakpoint(struct kprobe *probe, struct pt_regs *regs)
{
	safefetch_peek(traced->got, traced->user, 100);
	return 0;
}

/* With this, a kprobe cannot become a jump. */
static void after_breakpoint(struct kprobe *probe, struct pt_regs *regs, unsigned long flags)
{
}

/* A breakpoint cannot allocate, and there are more rounds than spare blocks. */
static void is_tied_from_a_breakpoint(struct kunit *test)
{
	struct kprobe probe = {
		.addr = (void *)probed,
		.pre_handler = on_breakpoint,
		.post_handler = after_breakpoint,
	};
	struct sft *f = set_up(test);
	const int rounds = 20;

	KUNIT_ASSERT_EQ(test, register_kprobe(&probe), 0);
	for (int i = 0; i < rounds; i++) {
		safefetch_restart();
		WRITE_ONCE(traced, f);
		probed();
	}
	unregister_kprobe(&probe);
	SFT_EXPECT_COUNTED(f, "bpf_tied", rounds);
	sft_verify(f, 0, f->got, 100);
	sft_freeze(f, 0, 100);
	sft_fetch(f, 0, 100);
}
#endif

static struct kunit_case bpf_cases[] = {
	KUNIT_CASE_PARAM(is_tied_to_the_call, helper_gen_params),
	KUNIT_CASE_PARAM(sees_what_the_call_has_written_unseen, helper_gen_params),
	KUNIT_CASE_PARAM(cannot_fail_the_call, helper_gen_params),
#ifdef CONFIG_KPROBES
	KUNIT_CASE(is_tied_from_a_breakpoint),
#endif
	{}
};
SFT_SUITE(bpf);
