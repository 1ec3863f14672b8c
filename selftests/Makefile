# SPDX-License-Identifier: GPL-2.0
#
# Build the programs that run in the guest. DIR/NAME_test.c is a test, and
# DIR/NAME_32.c a 32-bit program that a test executes.

OUT := ../build/selftests
KERNEL_TREE := $(shell ../scripts/kernel-source)

CC := gcc
CPPFLAGS := -D_GNU_SOURCE= -I. -isystem $(KERNEL_TREE)/tools/testing/selftests
CFLAGS := -O1 -g -Wall -Werror -pthread

percent := %
tests := $(patsubst %.c,$(OUT)/%,$(wildcard */*_test.c))
programs32 := $(patsubst %.c,$(OUT)/%,$(wildcard */*_32.c))
library := $(patsubst %.c,$(OUT)/%.o,$(wildcard lib/*.c))

.PHONY: all race
.DELETE_ON_ERROR:
.SECONDEXPANSION:

all: $(tests) race
race: $(OUT)/demo/race

$(OUT)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(OUT)/lib.a: $(library)
	$(RM) $@
	$(AR) rcs $@ $^

$(tests) $(OUT)/demo/race: %: %.o $(OUT)/slowdown.o $(OUT)/lib.a \
		| $$(filter $$(@D)/$$(percent),$(programs32))
	$(CC) $(CFLAGS) -static -Wl,--wrap=alarm -o $@ $^

$(programs32): $(OUT)/%: %.c lib/hold.c lib/steps.c lib/util.c $(wildcard driver/*.h lib/*.h) Makefile
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -m32 -static -o $@ $(filter %.c,$^)

-include $(wildcard $(OUT)/*/*.d)
