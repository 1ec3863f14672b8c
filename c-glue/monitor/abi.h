/* SPDX-License-Identifier: GPL-2.0 */
/* What Rust defines for monitors. The methods of the core's Scope type describe each. */
#ifndef _SAFEFETCH_MONITOR_ABI_H
#define _SAFEFETCH_MONITOR_ABI_H

enum safefetch_status {
	SAFEFETCH_FOUND,	/* the last byte done is a string's NUL */
	SAFEFETCH_STOPPED,	/* at the end of the buffer, or at a fault */
	SAFEFETCH_NO_SCOPE,	/* nothing was read */
	SAFEFETCH_NO_ROOM,	/* nothing more can be approved */
};

/* The first @done bytes have been written, whatever the status. */
struct safefetch_answer {
	size_t done;
	enum safefetch_status status;
};

/* @live is @len bytes that do not change, and that do not overlap those at @to. */
struct safefetch_answer safefetch_scope_approve(void *to, size_t n, safefetch_user_t from,
						bool string, const u8 *live, size_t len,
						SAFEFETCH_SELF());
void safefetch_scope_rewrite(u64 to, const void *from, size_t n, SAFEFETCH_SELF());
bool safefetch_scope_overlay(void *to, size_t n, u64 from, SAFEFETCH_SELF());
void safefetch_scope_refuse_pages(SAFEFETCH_SELF());
struct safefetch_answer safefetch_scope_peek(void *to, size_t n, safefetch_user_t from, bool string,
					     bool sleeps, bool executes, SAFEFETCH_SELF());
void safefetch_scope_write_unseen(u64 to, size_t len, SAFEFETCH_SELF());

#endif /* _SAFEFETCH_MONITOR_ABI_H */
