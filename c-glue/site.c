// SPDX-License-Identifier: GPL-2.0
/* The site of a fetch: the first frame of its stack that does not merely fetch for its caller. */

#include "internal.h"

#include <linux/kallsyms.h>
#include <linux/spinlock.h>
#include <linux/stacktrace.h>
#include <linux/string.h>

#include "helpers.h"

/* A mangled name begins with the crate that defines it, as "C", a hash and "_". */
static bool is_rust_helper(const char *name)
{
	const char *crate = strchrnul(strchrnul(name, 'C'), '_');

	return strstr(name, "_9safefetch") || strstr(name, "_13safefetch_ffi") ||
	       strstarts(crate, "_6kernel7uaccess") || strstarts(crate, "_6kernel3iov");
}

static bool is_helper(unsigned long frame, bool *named)
{
	/* A fetch can come at the end of a long chain of calls, so this stays off the stack. */
	static char symbol[KSYM_SYMBOL_LEN];
	static DEFINE_RAW_SPINLOCK(lock);

	guard(raw_spinlock)(&lock);
	*named = sprint_symbol_no_offset(symbol, frame) && !strstarts(symbol, "0x");
	if (strstarts(symbol, "_R"))
		return is_rust_helper(symbol);
	for (size_t i = 0; i < ARRAY_SIZE(safefetch_helpers); i++) {
		if (strstarts(symbol + strspn(symbol, "_"), safefetch_helpers[i]))
			return true;
	}
	return false;
}

unsigned int safefetch_site_among(const unsigned long *frames, unsigned int depth, bool *named)
{
	unsigned int site = 0;

	while (site < depth && is_helper(frames[site], named) && site + 1 < depth)
		site++;
	return site;
}

void *safefetch_site(void)
{
	unsigned long frames[16];
	bool named = false;
	const unsigned int depth = stack_trace_save(frames, ARRAY_SIZE(frames), 0);
	const unsigned int site = safefetch_site_among(frames, depth, &named);

	return named ? (void *)frames[site] : NULL;
}
