# SPDX-License-Identifier: GPL-2.0
#
# Links the real FFI crate and the real shims to a mock kernel, and to the real core or a hostile
# one. Debug assertions make libcore check the preconditions of its unsafe functions.

# SANITIZER is address, memory or fuzzer.
# Paths are relative, so that a copy of the tree can go on from a copy of what has been built.
TOP := ../../..
GLUE := $(TOP)/c-glue
SANITIZER := address
BUILD := $(TOP)/build/mock-kernel
OUT := $(BUILD)/$(SANITIZER)

FEATURES := detect monitor pin snapshot testing
OPTIONS := $(addprefix CONFIG_SAFEFETCH_,DETECT MONITOR PIN SNAPSHOT STATS TEST)
CPPFLAGS := -include mock/kernel.h -I$(GLUE) -I$(GLUE)/include -I$(GLUE)/arch/x86/include \
	-I$(BUILD)/include $(OPTIONS:%=-D%) -DCONFIG_SAFEFETCH -DCONFIG_BPF_EVENTS -D_GNU_SOURCE

RUSTC_NAME := $(or $(RUSTC),rustc)
RUST := MAKEFLAGS= RUSTC_BOOTSTRAP=1 SAFEFETCH_BINDINGS=$(abspath $(BUILD)/bindings.rs) \
	$(RUSTC_NAME) --edition=2021 -Zallow-features= -Copt-level=1 -Cdebug-assertions=y \
	-Cpanic=abort -Cdebuginfo=line-tables-only -Zexternal-clangrt \
	-Zsanitizer=$(SANITIZER:fuzzer=address)
CC := clang -O1 -gline-tables-only -Wall -Werror -Wno-unused -fno-strict-aliasing \
	-fno-strict-overflow -ffunction-sections -fsanitize=$(SANITIZER),array-bounds \
	-fsanitize-trap=array-bounds

# The prebuilt libcore is not instrumented, but its generic and inline functions are compiled here.
ifneq ($(shell $(RUSTC_NAME) -Chelp | grep allow-abi-mismatch),)
RUST += -Cunsafe-allow-abi-mismatch=sanitizer
endif

ifeq ($(SANITIZER),fuzzer)
CC += -fsanitize=address
RUST += -Cpasses=sancov-module \
	$(addprefix -Cllvm-args=-sanitizer-coverage-,level=3 inline-8bit-counters pc-table)
endif

SHIMS := arch/x86/raw.c iter.c memory.c notice.c scope.c uaccess.c snapshot/pages.c \
	$(addprefix monitor/,bpf.c pages.c seccomp.c)
HEADERS := $(shell find $(GLUE) mock hostile -name '*.h') $(BUILD)/include/made Makefile
KERNEL := $(SHIMS:%.c=$(OUT)/glue/%.o) $(patsubst %.c,$(OUT)/%.o,$(wildcard mock/*.c))
HOSTILE := $(KERNEL) $(addprefix $(OUT)/hostile/,callers.o contexts.o liblink.a)
CORE_SOURCES := $(shell find $(TOP)/rust/safefetch/src -name '*.rs')
CORE := $(RUST) --crate-type=rlib --crate-name=safefetch $(FEATURES:%=--cfg 'feature="%"')
FFI := $(RUST) --crate-type=rlib --crate-name=safefetch_ffi $(OPTIONS:%=--cfg %) --extern safefetch

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: real boundary shared hostile types fuzz

# Each test prints "ok" or "not ok".
real: $(OUT)/real/test
	$<

boundary:
	python3 -B boundary/run $(if $(SEED),--seed=$(SEED))

# What the builds for every sanitiser use.
shared: $(BUILD)/bindings.rs

hostile: $(OUT)/hostile/seeds

# Compiles the hostile core and the FFI crate only as far as their types and borrows.
types: $(OUT)/hostile/libharness.rlib $(BUILD)/bindings.rs
	$(CORE) --emit=metadata --out-dir $(OUT)/types --extern harness=$< hostile/lib.rs
	$(FFI) --emit=metadata --out-dir $(OUT)/types -L $(OUT)/types -L dependency=$(<D) ../lib.rs

# This needs SANITIZER=fuzzer and FUZZ_SECONDS=.
fuzz: $(OUT)/hostile/fuzz
	mkdir -p $(TOP)/build/fuzz/boundary
	cd $(TOP) && $(abspath $<) build/fuzz/boundary -artifact_prefix=build/fuzz/boundary- \
		-max_len=8192 -len_control=10 -max_total_time=$(FUZZ_SECONDS)

$(OUT)/real/test: $(OUT)/real_core.o $(KERNEL) $(OUT)/real/liblink.a
	$(CC) -fuse-ld=lld -Wl,--gc-sections -o $@ $^

$(OUT)/hostile/seeds $(OUT)/hostile/fuzz: %: %.o $(HOSTILE)
	$(CC) -fuse-ld=lld -Wl,--gc-sections -o $@ $^

$(OUT)/glue/%.o: $(GLUE)/%.c $(HEADERS)
	mkdir -p $(@D)
	$(CC) $(CPPFLAGS) -c -o $@ $<

$(OUT)/%.o: %.c $(HEADERS)
	mkdir -p $(@D)
	$(CC) $(CPPFLAGS) -c -o $@ $<

%/liblink.a: link.rs %/libsafefetch_ffi.rlib
	$(RUST) --crate-type=staticlib -L $* -o $@ $<

%/libsafefetch_ffi.rlib: %/libsafefetch.rlib $(wildcard ../*.rs ../user/*.rs) $(BUILD)/bindings.rs
	$(FFI) -L $* --out-dir $* ../lib.rs

$(OUT)/real/libsafefetch.rlib: $(CORE_SOURCES) Makefile
	$(CORE) --out-dir $(@D) $(TOP)/rust/safefetch/src/lib.rs

$(OUT)/hostile/libsafefetch.rlib: $(OUT)/hostile/libharness.rlib $(wildcard hostile/*.rs) \
		$(CORE_SOURCES)
	$(CORE) --out-dir $(@D) --extern harness=$< hostile/lib.rs

$(OUT)/hostile/libharness.rlib: hostile/harness.rs Makefile
	$(RUST) --crate-type=rlib --out-dir $(@D) $<

$(BUILD)/bindings.rs: $(HEADERS)
	$(or $(BINDGEN),bindgen) $(GLUE)/abi.h -o $@ --rust-target 1.68 --use-core \
		--ctypes-prefix core::ffi --no-prepend-enum-name --no-layout-tests \
		--allowlist-file '.*/(abi|params|safefetch_types)\.h' -- $(CPPFLAGS)

# An empty file for each header of the kernel that a shim names. Our own come first on the path.
$(BUILD)/include/made: Makefile mock/kernel.h
	mkdir -p $(@D)
	grep -rhoP '^#include <\K(linux|asm|trace)/[^>]+' --include='*.[ch]' $(GLUE) | \
		grep -v errno.h | sort -u | while read -r name; do \
		mkdir -p $(@D)/$${name%/*} && : >$(@D)/$$name; done
	touch $@
