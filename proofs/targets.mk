# SPDX-License-Identifier: GPL-2.0

TEST_STAGES += test-proofs prove-quick

RUN.prove = proofs/run $1 $(call each,,FILTER)
prove: check-arguments ## Check every proof, its planted faults and its assumptions [FILTER=set.name]
	@scripts/setup --provers
	@$(RUN.prove)

prove-quick: check-arguments ## Check the proofs that take little time
	@scripts/setup --provers
	@proofs/run --quick

test-proofs: check-arguments ## Test the runner of the proofs, and the translation from Rust
	@scripts/setup --provers
	@$(UNITTEST) discover -s tests/proofs
