// SPDX-License-Identifier: GPL-2.0
/* The way from the inline gates of scopes and opt-outs to the core. */

#include "internal.h"

__flatten void __safefetch_close(void)
{
	/* No interrupt returns from a system call. */
	safefetch_scope_close(&current->safefetch, 0);
}

void safefetch_task_exit(void)
{
	safefetch_scope_exit(safefetch_current());
}

void __safefetch_keep(void)
{
	safefetch_scope_keep(safefetch_current());
}
EXPORT_SYMBOL(__safefetch_keep);

void __safefetch_restart(void)
{
	safefetch_scope_restart(safefetch_current());
}
EXPORT_SYMBOL(__safefetch_restart);

__flatten u32 __safefetch_request_begin(void)
{
	return safefetch_scope_begin_request(safefetch_current());
}
EXPORT_SYMBOL(__safefetch_request_begin);

__flatten void __safefetch_request_end(u32 outer)
{
	safefetch_scope_end_request(outer, safefetch_current());
}
EXPORT_SYMBOL(__safefetch_request_end);

__flatten bool __safefetch_pause(bool fresh)
{
	/* Rust cannot test the key itself. */
	return static_branch_likely(&safefetch_key) &&
	       safefetch_scope_pause(fresh, safefetch_current());
}
EXPORT_SYMBOL(__safefetch_pause);

__flatten void __safefetch_resume(void)
{
	safefetch_scope_resume(safefetch_current());
}
EXPORT_SYMBOL(__safefetch_resume);

__flatten bool __safefetch_set_once(bool once)
{
	return safefetch_scope_set_once(once, safefetch_current());
}
EXPORT_SYMBOL(__safefetch_set_once);
