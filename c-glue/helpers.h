/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The functions that fetch for a caller, and so are never the site of a fetch.
 * Each string is the start of a name, after any leading underscores. Inline
 * functions are here too: the compiler may keep them out of line, and
 * "make scan" reads this file to skip the same names in debug information.
 */
#ifndef _SAFEFETCH_HELPERS_H
#define _SAFEFETCH_HELPERS_H

static const char *const safefetch_helpers[] = {
	/* SafeFetch's hooks */
	"copy_any_iovec", "fetch_step", "get_user_anywhere", "mapped_step", "ubuf_step",
	"safefetch_check_zeroed_user", "safefetch_copy_from_", "safefetch_copy_iovec_",
	"safefetch_detect_", "safefetch_get_user", "safefetch_notice", "safefetch_scope_",
	"safefetch_site", "safefetch_strn",

	/* Copies and scans */
	"check_zeroed_", "compat_get_bitmap", "copy_from_bpfptr", "copy_from_buffer",
	"copy_from_sockptr", "copy_from_user", "copy_safe_from_sockptr", "copy_struct_from_",
	"csum_and_copy_from_", "inline_copy_from_user", "raw_copy_from_user",
	"rust_helper__copy_from_user", "rust_helper_copy_from_user", "simple_write_to_buffer",
	"strncpy_from_", "strnlen_user",

	/* Copies into new memory, and conversions */
	"class_filename", "do_getname", "get_itimerspec64", "get_old_itimerspec32",
	"get_old_timespec32", "get_timespec64", "get_user_arg_ptr", "getname", "kstrto",
	"kvmemdup_bpfptr", "memdup_", "move_addr_to_kernel", "strndup_user", "user_path_at",
	"vmemdup_",

	/* Iterators */
	"copy_compat_iovec_from_user", "copy_folio_from_iter", "copy_from_iter",
	"copy_iovec_from_user", "copy_page_from_iter", "import_iovec", "iovec_from_user",
	"iterate_and_advance", "iterate_iovec", "iterate_ubuf", "memcpy_from_msg",
	"skb_copy_datagram_from_iter", "skb_copy_to_page_nocache", "skb_do_copy_data_nocache",

	/* Taking pages */
	"get_user_pages", "gup_fast_fallback", "gup_longterm_locked", "iov_iter_extract_",
	"iov_iter_get_pages", "pin_user_pages", "safefetch_denies_pages",
};

#endif /* _SAFEFETCH_HELPERS_H */
