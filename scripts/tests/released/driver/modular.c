// SPDX-License-Identifier: GPL-2.0
/* What a module may use. */

#include <linux/safefetch.h>
#include <linux/safefetch_iter.h>
#include <linux/safefetch_scope.h>
#include <linux/uaccess.h>

int use_opt_outs(u32 __user *word)
{
	u32 live, once;

	if (safefetch_fresh(get_user(live, word)) ||
	    safefetch_once(copy_from_user(&once, word, sizeof(once))))
		return safefetch_refused() ? -ENOMEM : -EFAULT;
	safefetch_wrote(word, &live, sizeof(live));
	return safefetch_hooks_reads();
}

size_t use_iterator(struct iov_iter *iter, struct page *page)
{
	safefetch_iter_grant(iter);
	safefetch_iter_elide(iter);
	return safefetch_pinnable(iter, copy_page_from_iter(page, 0, PAGE_SIZE, iter));
}

void use_suspension(void (*work)(void))
{
	bool suspended = safefetch_suspend();

	work();
	safefetch_resume(suspended);
}
