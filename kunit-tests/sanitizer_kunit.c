// SPDX-License-Identifier: GPL-2.0
/* A hook must not turn off before a primitive has had KASAN check its destination. */

#include <linux/kasan-checks.h>

static const void *watched;
static size_t checked;

/* The inline primitives of this file call this in place of KASAN, which need not be built. */
static inline bool note_check(const void *to, size_t n)
{
	if (to == watched)
		checked = n;
	return true;
}

#undef kasan_check_write
#define kasan_check_write(to, n) note_check((const void *)(to), n)

#include "fixture.h"

static void destinations_are_checked(struct kunit *test)
{
	struct sft *f = test->priv;

	watched = f->got;
	sft_open(f);
	KUNIT_EXPECT_EQ(test, __copy_from_user(f->got, f->user, 100), 0);
	KUNIT_EXPECT_EQ(test, checked, 100);
	KUNIT_EXPECT_EQ(test, __copy_from_user_inatomic(f->got, f->user, 200), 0);
	KUNIT_EXPECT_EQ(test, checked, 200);
	KUNIT_EXPECT_EQ(test, copy_from_user_inatomic_nontemporal(f->got, f->user, 300), 0);
	KUNIT_EXPECT_EQ(test, checked, 300);
	KUNIT_EXPECT_EQ(test, sft_check(f).bytes, 300);
}

static struct kunit_case sanitizer_cases[] = {
	KUNIT_CASE(destinations_are_checked),
	{}
};
SFT_SUITE(sanitizer);
