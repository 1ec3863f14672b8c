# SPDX-License-Identifier: GPL-2.0
#
# Run these as root, in a guest with swap, from a directory on ext4.

# The others need kernel arguments or devices of their own.
sources := $(filter-out %_boot_test.c %_debug_test.c,$(wildcard */*_test.c))

TEST_GEN_PROGS := $(subst /,-,$(sources:.c=))
TEST_GEN_FILES := entry_32
CFLAGS += -I. -I.. -O1 -Wall -pthread

include ../lib.mk

$(OUTPUT)/entry_32: scope/entry_32.c lib/hold.c lib/steps.c lib/util.c
	$(LINK.c) -m32 -static -o $@ $^

.SECONDEXPANSION:
$(TEST_GEN_PROGS): $(OUTPUT)/%: $$(subst -,/,$$*).c $(wildcard lib/*.c)
	$(LINK.c) -static -o $@ $^
