# SPDX-License-Identifier: GPL-2.0

TEST_STAGES += test-coverage coverage compile-patched

# With KERNEL=7.3 "coverage" is this check, and with KERNEL_SRC no other source is fetched.
ifeq ($(filter 7.3,$(KERNEL))$(KERNEL_SRC),)
TEST_STAGES += coverage-7.3
endif

coverage: setup ## List the kernel's raw user accesses, and fail on one that is not accounted for
	@coverage/check

coverage-7.3: setup ## Check that the series for Linux 7.3 applies and passes "make coverage"
	@KERNEL=7.3 coverage/check

test-coverage: setup ## Test the coverage check
	@$(UNITTEST) discover -s tests/coverage

compile-patched: setup ## Compile the patched files that the default kernel leaves out
	@scripts/kernel --config default
	@coverage/compile-patched
