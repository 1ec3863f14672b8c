# SPDX-License-Identifier: GPL-2.0

TEST_STAGES += tcb test-tcb

.PHONY: tcb test-tcb

tcb: ## Measure what SafeFetch adds to the trusted code, and fail if that has grown
	@scripts/setup unifdef
	@tcb/run

test-tcb: tcb ## Plant a panic, an ABI mismatch and an undocumented block, and see each caught
	@cd scripts && PYTHONPATH=../tcb python3 -m tests discover -s ../tcb/tests
