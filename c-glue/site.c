// SPDX-License-Identifier: GPL-2.0
/* The site of a fetch: the first frame of its stack that does not merely fetch for its caller. */

#include "internal.h"

#include <linux/kallsyms.h>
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

static bool is_helper(unsigned long frame, char *symbol)
{
	sprint_symbol_no_offset(symbol, frame);
	if (strstarts(symbol, "_R"))
		return is_rust_helper(symbol);
	for (size_t i = 0; i < ARRAY_SIZE(safefetch_helpers); i++) {
		if (strstarts(symbol + strspn(symbol, "_"), safefetch_helpers[i]))
			return true;
	}
	return false;
}

unsigned int safefetch_site_among(const unsigned long *frames, unsigned int depth, char *symbol)
{
	unsigned int site = 0;

	while (site + 1 < depth && is_helper(frames[site], symbol))
		site++;
	return site;
}

const char *safefetch_frame_name(char *symbol, unsigned long frame)
{
	return sprint_symbol(symbol, frame) && !strstarts(symbol, "0x") ? symbol : "(unknown)";
}

const char *safefetch_site(char *symbol)
{
	unsigned long frames[16] = {};
	unsigned int depth = stack_trace_save(frames, ARRAY_SIZE(frames), 0);

	return safefetch_frame_name(symbol, frames[safefetch_site_among(frames, depth, symbol)]);
}
