/* SPDX-License-Identifier: GPL-2.0 */
/* What Rust defines for monitors. The methods of the core's Scope type describe each. */
#ifndef _SAFEFETCH_MONITOR_ABI_H
#define _SAFEFETCH_MONITOR_ABI_H

enum safefetch_status {
	SAFEFETCH_FOUND,	/* the last byte done is a string's NUL */
	SAFEFETCH_STOPPED,	/* at the end of the buffer, or at a fault */
	SAFEFETCH_NO_SCOPE,	/* nothing was read */
	SAFEFETCH_NO_ROOM,	/* the scope has been refused */
};

struct safefetch_answer {
	size_t done;
	enum safefetch_status status;
};

struct safefetch_answer safefetch_scope_approve(struct safefetch_bytes to, u64 from, bool string,
						struct safefetch_current self);
struct safefetch_answer safefetch_scope_peek(struct safefetch_bytes to, u64 from, bool string,
					     struct safefetch_current self);
bool safefetch_scope_copy_for_tracer(struct safefetch_bytes to, u64 from,
				     struct safefetch_current self);
void safefetch_scope_admit_tracers(struct safefetch_current self);
void safefetch_scope_start(struct safefetch_current self);
void safefetch_scope_write_unseen(u64 to, size_t len, struct safefetch_current self);

#endif /* _SAFEFETCH_MONITOR_ABI_H */
