# SPDX-License-Identifier: GPL-2.0

obj-y += safefetch.o
obj-$(CONFIG_SAFEFETCH_KUNIT_TEST) += kunit-tests/

monitor-y += c-glue/monitor/pages.o
monitor-$(CONFIG_BPF_EVENTS) += c-glue/monitor/bpf.o
monitor-$(CONFIG_SECCOMP_FILTER) += c-glue/monitor/seccomp.o

arch := c-glue/arch/$(SRCARCH)
# "make clean" comes here on every architecture.
-include $(src)/$(arch)/Kbuild.include

# The name of this object is the prefix of the parameters.
safefetch-y += $(arch)/raw.o
safefetch-y += c-glue/exempt.o
safefetch-y += c-glue/memory.o
safefetch-y += c-glue/params.o c-glue/notice.o $(arch)/syscalls.o
safefetch-$(CONFIG_STACKTRACE) += c-glue/site.o
safefetch-$(CONFIG_SAFEFETCH_SNAPSHOT) += c-glue/snapshot/pages.o c-glue/snapshot/tables.o
safefetch-$(CONFIG_SAFEFETCH_STATS) += c-glue/stats.o
safefetch-$(CONFIG_SAFEFETCH_TEST) += c-glue/testing/test.o
safefetch-$(CONFIG_SAFEFETCH_TEST) += c-glue/testing/driver.o c-glue/testing/fetcher.o
safefetch-$(CONFIG_SAFEFETCH_PROFILE) += c-glue/testing/profile.o
safefetch-$(CONFIG_SAFEFETCH_DETECT) += c-glue/detect/detect.o c-glue/detect/report.o
safefetch-$(CONFIG_SAFEFETCH_MONITOR) += $(monitor-y)
hooks += c-glue/iter.o
hooks += c-glue/scope.o
hooks += c-glue/uaccess.o

# Tracers read user memory, so they must not be called from the hooks.
ccflags-remove-y += $(CC_FLAGS_FTRACE)

# The bindings. libclang reads the header, and may not know the C compiler's flags.

bindgen-flags = -Wp,-MMD,$(depfile) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) -D__KERNEL__ \
	-include $(srctree)/include/linux/compiler_types.h $(filter -std=% -fms-%,$(KBUILD_CFLAGS)) -w

quiet_cmd_bindgen = BINDGEN $@
      cmd_bindgen = $(BINDGEN) $< -o $@ --rust-target 1.68 --use-core \
	--ctypes-prefix core::ffi --allowlist-file '.*/(abi|safefetch_types)\.h' --no-prepend-enum-name \
	--no-layout-tests --no-debug '.*' -- $(bindgen-flags)

$(obj)/bindings.rs: $(src)/c-glue/abi.h FORCE
	$(call if_changed_dep,bindgen)

targets += bindings.rs

# The two crates. Kbuild's own rule would add the kernel crate and emit no
# metadata. Only an optimised build without assertions is free of panics, and
# each object of such a build is checked for them as it is made.

rustflags-y += -Copt-level=2
features-$(CONFIG_SAFEFETCH_TEST) += testing
features-$(CONFIG_SAFEFETCH_DETECT) += detect
features-$(CONFIG_SAFEFETCH_MONITOR) += monitor
features-$(CONFIG_SAFEFETCH_PIN) += pin
features-$(CONFIG_SAFEFETCH_SNAPSHOT) += snapshot
features-y += $(if $(filter-out 63,$(CONFIG_SAFEFETCH_LIST_CAPACITY)),long-list)
# The core may use no unstable feature, since some are unsound without "unsafe".
core-flags := --crate-name safefetch -Funsafe_code -Zallow-features= \
	--emit=metadata=$(obj)/libsafefetch.rmeta $(features-y:%=--cfg 'feature="%"')
ffi-flags := --crate-name safefetch_ffi --extern safefetch=$(obj)/libsafefetch.rmeta

quiet_cmd_crate = $(RUSTC_OR_CLIPPY_QUIET) $@
      cmd_crate = SAFEFETCH_BINDINGS=$(abspath $(obj)/bindings.rs) \
	SAFEFETCH_PAGE_SHIFT=$(CONFIG_PAGE_SHIFT) \
	$(RUSTC_OR_CLIPPY) $(rust_flags) $($(basename $(@F))-flags) \
	-Zunstable-options --crate-type rlib -L $(objtree)/rust --sysroot=/dev/null --out-dir $(obj) \
	--emit=dep-info=$(depfile),obj=$@,llvm-bc=$(@:.o=.bc) $< \
	$(if $(CONFIG_RUST_DEBUG_ASSERTIONS),,; $(CONFIG_SHELL) $(src)/rust/ffi/check-symbols $(NM) $@) \
	$(cmd_objtool)

$(obj)/core.o: $(src)/rust/safefetch/src/lib.rs $(objtree)/rust/core.o FORCE
	+$(call if_changed_dep,crate)

$(obj)/ffi.o: $(src)/rust/ffi/lib.rs $(obj)/core.o $(obj)/bindings.rs \
		$(src)/rust/ffi/allowed-symbols FORCE
	+$(call if_changed_dep,crate)

targets += core.o ffi.o
clean-files += core.bc ffi.bc libsafefetch.rmeta

ifdef CONFIG_SAFEFETCH_INLINE
# Compile the crates' bitcode with the hooks that call it and the helpers that it calls.
# ccache cannot see that input.
CFLAGS_$(arch)/raw.o += $(hooks:%.o=-include $(src)/%.c) -mllvm -ignore-tti-inline-compatible \
	$(foreach crate,ffi core,-Xclang -mlink-bitcode-file -Xclang $(obj)/$(crate).bc)
$(obj)/$(arch)/raw.o: private export CCACHE_DISABLE := 1
$(obj)/$(arch)/raw.o: $(obj)/ffi.o
# pahole skips the Rust units, so the C one must not refer to their types.
rustflags-$(CONFIG_DEBUG_INFO_BTF) += -Cdebuginfo=0
else
safefetch-y += $(hooks) core.o ffi.o
endif
