# SPDX-License-Identifier: GPL-2.0

TEST_STAGES += test-ffi test-boundary

# The sanitisers' and libFuzzer's libraries are a package of their own, for each version of clang.
SETUP_SANITIZERS = scripts/setup "libclang-rt-$$(clang -dumpversion | cut -d . -f 1)-dev"

# Makes the goal $2 of rust/ffi/tests, and counts its results as the stage $1.
ffi-stage = { $(MAKE) -s -C rust/ffi/tests $2 || echo "not ok build"; } | \
	awk '{ print; fflush() } /^ok / { ok++ } /^not ok / { bad++ } \
	END { printf "$1: %d passed, %d failed\n", ok, bad; exit bad || !ok }'

test-ffi: setup ## Run the core through the FFI crate and the shims, on a mock kernel
	@$(SETUP_SANITIZERS)
	@$(call ffi-stage,ffi)

test-boundary: setup ## Check that a hostile core cannot corrupt the mock kernel's memory [SEED=]
	@$(SETUP_SANITIZERS)
	@$(call ffi-stage,boundary,boundary)

# The core has no unsafe code for a sanitiser to watch, so a stable compiler will do for the model.
fuzz: check-arguments ## Fuzz the core against its model, then the boundary, for half the time each [MINUTES=30]
	@scripts/setup --cargo cargo-fuzz 0.13.1
	@$(SETUP_SANITIZERS)
	@mkdir -p build/fuzz/corpus
	@cargo fuzz run --fuzz-dir rust/safefetch/fuzz --sanitizer none --debug-assertions -O \
		model build/fuzz/corpus -- \
		-artifact_prefix=build/fuzz/ -max_len=8192 -len_control=10 \
		-max_total_time=$$(($(RUN_MINUTES) * 30))
	@$(MAKE) -s -C rust/ffi/tests fuzz SANITIZER=fuzzer FUZZ_SECONDS=$$(($(RUN_MINUTES) * 30))

mutants: check-arguments ## Plant small faults in the core, and fail if the host tests miss one [FILES=] [ITERATE=1] [SEED=]
	$(foreach glob,$(value FILES),$(if $(wildcard rust/safefetch/src/$(glob)),, \
		$(error FILES: nothing in rust/safefetch/src matches $(glob))))
	@scripts/setup --cargo cargo-mutants 26.0.0
	@rust/safefetch/mutants/run.py $(call each,--file=rust/safefetch/src/,FILES) \
		$(call flag,--iterate,ITERATE)
