# SPDX-License-Identifier: GPL-2.0
#
# DIR/NAME_test.c becomes the test DIR-NAME_test, and DIR/NAME_32.c the 32-bit
# program NAME_32, for a test to execute. Run the tests as root, in a guest with
# swap, from a directory on ext4.

KSELFTEST ?= ..

flat = $(subst /,-,$(1:.c=))
tests := $(wildcard */*_test.c)
# These need kernel arguments or devices of their own.
special := $(filter %_boot_test.c %_debug_test.c,$(tests))
sources32 := $(wildcard */*_32.c)

TEST_GEN_PROGS := $(call flat,$(filter-out $(special),$(tests)))
TEST_GEN_PROGS_EXTENDED := $(call flat,$(special))
TEST_GEN_FILES := $(notdir $(sources32:.c=))
EXTRA_CLEAN = $(OUTPUT)/lib.a $(OUTPUT)/*.[od] $(OUTPUT)/*/*.[od]

CFLAGS += -I. -isystem $(KSELFTEST) $(KHDR_INCLUDES) -O1 -g -Wall -pthread
LDFLAGS += -static
OVERRIDE_TARGETS := 1

include $(KSELFTEST)/lib.mk

programs := $(TEST_GEN_PROGS) $(TEST_GEN_PROGS_EXTENDED)
# Workloads that are not tests.
workloads := $(patsubst %.c,$(OUTPUT)/%,$(filter-out $(tests),$(wildcard demo/*.c detect/*.c tracing/*.c)))

.DELETE_ON_ERROR:

$(foreach c,$(tests),$(eval $(OUTPUT)/$(call flat,$c): $(OUTPUT)/$(c:.c=.o)))
$(foreach c,$(sources32),$(eval $(OUTPUT)/$(notdir $(c:.c=)): $c))
$(workloads): %: %.o

$(OUTPUT)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(COMPILE.c) -MMD -MP -o $@ $<

$(OUTPUT)/lib.a: $(patsubst %.c,$(OUTPUT)/%.o,$(wildcard lib/*.c))
	$(RM) $@
	$(AR) rcs $@ $^

$(programs) $(workloads): $(OUTPUT)/slowdown.o $(OUTPUT)/lib.a | $(TEST_GEN_FILES)
	$(LINK.c) -Wl,--wrap=alarm -o $@ $(filter %.o,$^) $(filter %.a,$^)

$(TEST_GEN_FILES): lib/hold.c lib/steps.c lib/util.c $(wildcard lib/*.h) Makefile
	@mkdir -p $(@D)
	$(LINK.c) -m32 -o $@ $(filter %.c,$^)

-include $(wildcard $(OUTPUT)/*/*.d)
