# SPDX-License-Identifier: GPL-2.0

TEST_STAGES += test-coverage coverage compile-patched

.PHONY: coverage test-coverage compile-patched

coverage: setup ## List the kernel's raw user accesses, and fail on one that is not accounted for
	@coverage/check

test-coverage: setup ## Test the coverage check
	@$(UNITTEST) discover -s tests/coverage

compile-patched: setup ## Compile the patched files that the default kernel leaves out
	@scripts/kernel --config default
	@coverage/compile-patched
