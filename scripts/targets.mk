# SPDX-License-Identifier: GPL-2.0

TEST_STAGES += patches tcb test-tcb test-released

.PHONY: patches test-patches tcb test-tcb test-released

patches: setup ## Write a series for "git am" to build/patches/, and run checkpatch on it
	@scripts/write-series

test-patches: patches ## Apply that series to a pristine kernel, and build each of its patches [SLOWDOWN=]
	@scripts/test-series

tcb: check-arguments ## Measure what SafeFetch adds to the trusted code, and fail if that has grown
	@scripts/setup unifdef
	@scripts/tcb

test-tcb: tcb ## Plant a panic, an ABI mismatch and an undocumented block, and see each caught
	@$(UNITTEST) discover -s tests/tcb

test-released: kernel ## Check that the released commands, options, headers and formats still work [IMAGE]
	@$(UNITTEST) discover -s tests/released
