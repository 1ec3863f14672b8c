# SPDX-License-Identifier: GPL-2.0
#
# Link the two crates to mock helpers. Debug assertions make libcore check the
# preconditions of its unsafe functions.

TOP := $(abspath ../../..)
OUT := $(TOP)/build/ffi
KERNEL_TREE := $(shell $(TOP)/scripts/kernel-source)

OPTIONS := $(addprefix CONFIG_SAFEFETCH_,DETECT MONITOR PIN TEST)
CPPFLAGS := -Iinclude -I$(TOP)/c-glue $(OPTIONS:%=-D%)
RUSTC := rustc --edition=2021 -Copt-level=1 -Cdebug-assertions=y -Cpanic=abort -L $(OUT)

.DELETE_ON_ERROR:

$(OUT)/ffi_test: $(wildcard *.[ch]) $(OUT)/liblink.a
	gcc -D_GNU_SOURCE= $(CPPFLAGS) -isystem $(KERNEL_TREE)/tools/testing/selftests \
		-O1 -g -Wall -Werror -o $@ $(filter-out %.h,$^)

$(OUT)/liblink.a: link.rs $(OUT)/libsafefetch_ffi.rlib
	$(RUSTC) --crate-type=staticlib -o $@ $<

$(OUT)/libsafefetch_ffi.rlib: $(wildcard ../*.rs) $(OUT)/libsafefetch.rlib $(OUT)/bindings.rs
	SAFEFETCH_BINDINGS=$(OUT)/bindings.rs $(RUSTC) --crate-type=rlib --crate-name=safefetch_ffi \
		$(OPTIONS:%=--cfg %) --extern safefetch -o $@ ../lib.rs

$(OUT)/libsafefetch.rlib: $(shell find $(TOP)/rust/safefetch/src -name '*.rs') Makefile
	mkdir -p $(OUT)
	$(RUSTC) --crate-type=rlib --crate-name=safefetch --cfg 'feature="testing"' -o $@ \
		$(TOP)/rust/safefetch/src/lib.rs

$(OUT)/bindings.rs: $(TOP)/c-glue/abi.h include/linux/types.h Makefile
	mkdir -p $(OUT)
	bindgen $< -o $@ --rust-target 1.68 --use-core --allowlist-file '.*/abi\.h' \
		--no-prepend-enum-name --no-layout-tests -- $(CPPFLAGS)
