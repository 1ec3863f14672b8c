/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_TEXT_H
#define SELFTESTS_TEXT_H

#include <string.h>

/* Store a string literal, with its NUL. Returns @to. */
#define put_text(to, literal) ((char *)memcpy(to, "" literal, sizeof(literal)))

#endif /* SELFTESTS_TEXT_H */
