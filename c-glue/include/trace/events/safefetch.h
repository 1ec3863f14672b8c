/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM safefetch

#if !defined(_TRACE_SAFEFETCH_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_SAFEFETCH_H

#include <linux/tracepoint.h>

/**
 * safefetch_prevented - a system call has been given bytes that user memory no longer holds
 * @syscall: the name of the call
 * @addr: the start of the first replayed piece that differs
 * @len: its length
 * @site: the code that has fetched them again
 */
TRACE_EVENT(safefetch_prevented,
	    TP_PROTO(const char *syscall, u64 addr, size_t len, void *site),
	    TP_ARGS(syscall, addr, len, site),
	    TP_STRUCT__entry(__string(syscall, syscall)
			     __field(u64, addr)
			     __field(size_t, len)
			     __field(void *, site)),
	    TP_fast_assign(__assign_str(syscall);
			   __entry->addr = addr;
			   __entry->len = len;
			   __entry->site = site;),
	    TP_printk("syscall=%s addr=0x%llx len=%zu site=%pS", __get_str(syscall), __entry->addr,
		      __entry->len, __entry->site));

/**
 * safefetch_refused - a scope has been refused
 * @syscall: the name of the call
 * @why: the reason, as the log gives it
 */
TRACE_EVENT(safefetch_refused,
	    TP_PROTO(const char *syscall, const char *why),
	    TP_ARGS(syscall, why),
	    TP_STRUCT__entry(__string(syscall, syscall)
			     __string(why, why)),
	    TP_fast_assign(__assign_str(syscall);
			   __assign_str(why);),
	    TP_printk("syscall=%s why=%s", __get_str(syscall), __get_str(why)));

#ifdef CONFIG_SAFEFETCH_DETECT
/**
 * safefetch_double_fetch - a system call has fetched user bytes again
 * @syscall: the name of the call
 * @addr: the first of the bytes
 * @len: how many there are
 * @changed: how many of them differ from what the first fetch got
 * @first: the site of the first fetch
 * @second: the site of this fetch
 *
 * Unlike a report, this occurs for every double fetch that safefetch.report
 * selects, and not just once for a pair of sites.
 */
TRACE_EVENT(safefetch_double_fetch,
	    TP_PROTO(const char *syscall, u64 addr, size_t len, size_t changed,
		     unsigned long first, unsigned long second),
	    TP_ARGS(syscall, addr, len, changed, first, second),
	    TP_STRUCT__entry(__string(syscall, syscall)
			     __field(u64, addr)
			     __field(size_t, len)
			     __field(size_t, changed)
			     __field(unsigned long, first)
			     __field(unsigned long, second)),
	    TP_fast_assign(__assign_str(syscall);
			   __entry->addr = addr;
			   __entry->len = len;
			   __entry->changed = changed;
			   __entry->first = first;
			   __entry->second = second;),
	    TP_printk("syscall=%s addr=0x%llx len=%zu changed=%zu first=%pS second=%pS",
		      __get_str(syscall), __entry->addr, __entry->len,
		      __entry->changed, (void *)__entry->first,
		      (void *)__entry->second));
#endif

#endif /* _TRACE_SAFEFETCH_H */

#include <trace/define_trace.h>
