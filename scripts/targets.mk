# SPDX-License-Identifier: GPL-2.0

TEST_STAGES += patches

.PHONY: patches test-patches

patches: setup ## Write a series for "git am" to build/patches/, and run checkpatch on it
	@scripts/write-series

test-patches: patches ## Apply that series to a pristine kernel, and build each of its patches
	@scripts/test-series

TEST_STAGES += tcb test-tcb

.PHONY: tcb test-tcb

tcb: ## Measure what SafeFetch adds to the trusted code, and fail if that has grown
	@scripts/setup unifdef
	@scripts/tcb

test-tcb: tcb ## Plant a panic, an ABI mismatch and an undocumented block, and see each caught
	@$(UNITTEST) discover -s tests/tcb
