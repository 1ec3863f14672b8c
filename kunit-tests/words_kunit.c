// SPDX-License-Identifier: GPL-2.0
/* The hooks in get_user() and put_user() keep the meaning of those macros. */

#include "fixture.h"

#define WORD	0xf1e2d3c4b5a69788ULL

/* Run @check outside a scope, on a miss, and on a hit whose live bytes have changed. */
static void on_every_path(struct sft *f, void (*check)(struct kunit *, void __user *))
{
	memset64((u64 *)f->live, WORD, 4);
	check(f->test, f->user);
	sft_open(f);
	check(f->test, f->user);
	sft_change(f);
	check(f->test, f->user);
	sft_check(f);
}

#define EXPECT_READ(get, from_type, to_type, want)				\
do {										\
	to_type value = (to_type)0x5555555555555555;				\
										\
	KUNIT_EXPECT_EQ(test, get(value, (const from_type __user *)from), 0);	\
	KUNIT_EXPECT_EQ(test, value, (to_type)(want));				\
} while (0)

#define EXPECT_CONVERSION(from_type, to_type, want)				\
do {										\
	EXPECT_READ(get_user, from_type, to_type, want);			\
	EXPECT_READ(__get_user, from_type, to_type, want);			\
} while (0)

static void check_signed(struct kunit *test, void __user *from)
{
	EXPECT_CONVERSION(s8, s64, -0x78);
	EXPECT_CONVERSION(s16, int, -0x6878);
	EXPECT_CONVERSION(s32, s64, -0x4a596878);
	EXPECT_CONVERSION(s32, u64, 0xffffffffb5a69788);
}

static void check_wide(struct kunit *test, void __user *from)
{
	EXPECT_CONVERSION(u8, s64, 0x88);
	EXPECT_CONVERSION(u16, int, 0x9788);
	EXPECT_CONVERSION(u32, s64, 0xb5a69788);
	EXPECT_CONVERSION(u64, u64, WORD);
}

static void check_narrow(struct kunit *test, void __user *from)
{
	struct {
		u8 value, next;
	} pair = { 0, 0x55 };
	void *pointer;

	EXPECT_CONVERSION(u64, u32, 0xb5a69788);
	EXPECT_CONVERSION(u32, s8, -0x78);
	EXPECT_CONVERSION(u16, bool, true);

	KUNIT_EXPECT_EQ(test, get_user(pair.value, (u64 __user *)from), 0);
	KUNIT_EXPECT_EQ(test, pair.value, 0x88);
	KUNIT_EXPECT_EQ(test, pair.next, 0x55);

	KUNIT_EXPECT_EQ(test, get_user(pointer, (void * __user *)from), 0);
	KUNIT_EXPECT_PTR_EQ(test, pointer, (void *)WORD);
}

static void check_evaluation(struct kunit *test, void __user *from)
{
	u64 __user *next = from;
	u64 values[4] = {};
	int count = 0;

	KUNIT_EXPECT_EQ(test, get_user(values[count++], next++), 0);
	KUNIT_EXPECT_EQ(test, __get_user(values[count++], next++), 0);
	KUNIT_EXPECT_EQ(test, count, 2);
	KUNIT_EXPECT_EQ(test, next - (u64 __user *)from, 2);
	KUNIT_EXPECT_EQ(test, values[0], WORD);
	KUNIT_EXPECT_EQ(test, values[1], WORD);

	KUNIT_EXPECT_EQ(test, put_user(count++, next++), 0);
	KUNIT_EXPECT_EQ(test, __put_user(count++, next++), 0);
	KUNIT_EXPECT_EQ(test, count, 4);
	KUNIT_EXPECT_EQ(test, next - (u64 __user *)from, 4);
	KUNIT_EXPECT_EQ(test, copy_from_user(values, from, sizeof(values)), 0);
	KUNIT_EXPECT_EQ(test, values[2], 2);
	KUNIT_EXPECT_EQ(test, values[3], 3);
}

static const struct check {
	const char *name;
	void (*run)(struct kunit *test, void __user *from);
} checks[] = {
	{ "signed sources", check_signed },
	{ "wide destinations", check_wide },
	{ "narrow destinations", check_narrow },
	{ "arguments are evaluated once", check_evaluation },
};
KUNIT_ARRAY_PARAM_DESC(check, checks, name);

static void macros_keep_their_meaning(struct kunit *test)
{
	const struct check *check = test->param_value;

	on_every_path(test->priv, check->run);
}

static void failure_zeroes_the_destination(struct kunit *test)
{
	struct sft *f = test->priv;
	u64 __user *straddling = (u64 __user *)(f->user + f->size - 4);
	u64 value = WORD, unchecked = WORD;

	sft_open(f);
	sft_fetch(f, f->size - 4, 4);
	KUNIT_EXPECT_EQ(test, get_user(value, straddling), -EFAULT);
	KUNIT_EXPECT_EQ(test, value, 0);
	KUNIT_EXPECT_EQ(test, __get_user(unchecked, straddling), -EFAULT);
	KUNIT_EXPECT_EQ(test, unchecked, 0);
	sft_fetch(f, f->size - 8, 8);
}

static struct kunit_case words_cases[] = {
	KUNIT_CASE_PARAM(macros_keep_their_meaning, check_gen_params),
	KUNIT_CASE(failure_zeroes_the_destination),
	{}
};
SFT_SUITE(words);
