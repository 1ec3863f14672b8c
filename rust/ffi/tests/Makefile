# SPDX-License-Identifier: GPL-2.0
#
# Link the two crates to mock helpers. Debug assertions make libcore check the
# preconditions of its unsafe functions.

TOP := $(abspath ../../..)
OUT := $(TOP)/build/ffi
KERNEL_TREE := $(shell $(TOP)/scripts/kernel-source)

OPTIONS := $(addprefix CONFIG_SAFEFETCH_,DETECT MONITOR PIN SNAPSHOT STATS TEST)
CPPFLAGS := -Iinclude -I$(TOP)/c-glue -I$(TOP)/c-glue/include $(OPTIONS:%=-D%)
CC := gcc -D_GNU_SOURCE= $(CPPFLAGS) -O1 -g -Wall -Werror
RUST := $(or $(RUSTC),rustc) --edition=2021 -Copt-level=1 -Cdebug-assertions=y -L $(OUT)
RUSTC_FFI := SAFEFETCH_BINDINGS=$(OUT)/bindings.rs $(RUST) $(OPTIONS:%=--cfg %) --extern safefetch

HEADERS := include/linux/types.h $(TOP)/c-glue/include/linux/safefetch_types.h \
	$(shell find $(TOP)/c-glue -name abi.h)
FFI := $(wildcard ../*.rs) $(OUT)/libsafefetch.rlib $(OUT)/bindings.rs
FORGERIES := $(addprefix forge-,Destination Written PinnedPage Frozen Promise Current Guard Block Buffer)

.DELETE_ON_ERROR:
.PHONY: run $(FORGERIES)

# Each test prints "ok" or "not ok", except that Rust's harness has a format of its own.
run: $(OUT)/ffi_test $(OUT)/inside $(FORGERIES)
	$(OUT)/ffi_test || echo "not ok ffi_test"
	$(OUT)/inside --test-threads=1 || echo "not ok inside"

$(FORGERIES): forge-%: $(FFI)
	$(RUSTC_FFI) --crate-type=lib --emit=metadata --out-dir $(OUT) --cfg 'forge="$*"' inside.rs 2>&1 | \
		grep -Eq '^error\[E0451\]: .* of struct `(\w+::)?$*` (is|are) private' && \
		echo "ok $@" || echo "not ok $@"

$(OUT)/ffi_test: ffi_test.c $(OUT)/mock.o $(OUT)/liblink.a
	$(CC) -isystem $(KERNEL_TREE)/tools/testing/selftests -o $@ $^

$(OUT)/inside: inside.rs $(OUT)/mock.o $(FFI)
	$(RUSTC_FFI) --test -Clink-arg=$(OUT)/mock.o -Clink-arg=-lc -o $@ $<

$(OUT)/mock.o: mock.c mock.h $(HEADERS) Makefile | $(OUT)
	$(CC) -c -o $@ $<

$(OUT)/liblink.a: link.rs $(OUT)/libsafefetch_ffi.rlib
	$(RUST) -Cpanic=abort --crate-type=staticlib -o $@ $<

$(OUT)/libsafefetch_ffi.rlib: $(FFI)
	$(RUSTC_FFI) --crate-type=rlib --crate-name=safefetch_ffi -o $@ ../lib.rs

$(OUT)/libsafefetch.rlib: $(shell find $(TOP)/rust/safefetch/src -name '*.rs') Makefile | $(OUT)
	$(RUST) --crate-type=rlib --crate-name=safefetch -o $@ $(TOP)/rust/safefetch/src/lib.rs \
		$(foreach feature,monitor pin snapshot testing,--cfg 'feature="$(feature)"')

$(OUT)/bindings.rs: $(HEADERS) Makefile | $(OUT)
	$(or $(BINDGEN),bindgen) $(TOP)/c-glue/abi.h -o $@ --rust-target 1.68 --use-core \
		--no-prepend-enum-name --allowlist-file '.*/(abi|safefetch_types)\.h' --no-layout-tests \
		-- $(CPPFLAGS)

$(OUT):
	mkdir -p $@
