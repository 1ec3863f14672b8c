# SPDX-License-Identifier: GPL-2.0

TEST_STAGES += patches tcb test-tcb test-released test-configs $(if $(KERNEL_SRC),,test-oldest)

patches: check-arguments ## Write the series for "git am" to build/patches/, and run checkpatch on them
	@scripts/setup pandoc unifdef
	@scripts/write-series

test-patches: patches ## Apply them to a pristine kernel, build each patch, and boot and test each series [SLOWDOWN=]
	@scripts/setup python3-sphinx python3-yaml
	@scripts/test-series

tcb: check-arguments ## Measure what SafeFetch adds to the trusted code, and fail if that has grown
	@scripts/setup unifdef
	@scripts/tcb

test-tcb: tcb ## Plant a panic, an ABI mismatch and an undocumented block, and see each caught
	@$(UNITTEST) discover -s tests/tcb

test-released: kernel ## Check that the released commands, options, headers and formats still work [IMAGE]
	@$(UNITTEST) discover -s tests/released

test-configs: setup ## Check what Kconfig makes of a hardened base config, and of .kunitconfig
	@$(UNITTEST) tests.builds.test_configs

test-oldest: setup ## Compile with the oldest rustc, and apply the series to an older Linux 6.12
	@$(UNITTEST) tests.builds.test_oldest

test-instrumented: setup ## Compile under the sanitisers and allmodconfig, and boot with KCOV
	@$(UNITTEST) tests.builds.test_instrumented

test-debian13: check-arguments ## Run "make demo" and "make test" in a new Debian 13, as a user with sudo
	@scripts/setup debootstrap
	@scripts/test-debian13
