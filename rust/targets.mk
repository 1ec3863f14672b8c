# SPDX-License-Identifier: GPL-2.0

TEST_STAGES += test-ffi

test-ffi: setup ## Drive the FFI crate on the host, against mock helpers with guard pages
	@{ $(MAKE) -s -C rust/ffi/tests || echo "not ok build"; } | \
		awk '{ print } /^ok |^test .* ok$$/ { ok++ } /^not ok / { bad++ } \
		END { printf "ffi: %d passed, %d failed\n", ok, bad; exit bad || !ok }'

# The core has no unsafe code for a sanitiser to watch, so a stable compiler will do.
fuzz: check-arguments ## Fuzz the core against its model [MINUTES=30]
	@scripts/setup --cargo cargo-fuzz 0.13.1
	@mkdir -p build/fuzz/corpus
	@cargo fuzz run --fuzz-dir rust/safefetch/fuzz --sanitizer none --debug-assertions -O \
		model build/fuzz/corpus -- \
		-artifact_prefix=build/fuzz/ -max_len=8192 -len_control=10 \
		-max_total_time=$$(($(RUN_MINUTES) * 60))

mutants: check-arguments ## Plant small faults in the core, and fail if the host tests miss one [FILES=] [ITERATE=1] [SEED=]
	$(foreach glob,$(value FILES),$(if $(wildcard rust/safefetch/src/$(glob)),, \
		$(error FILES: nothing in rust/safefetch/src matches $(glob))))
	@scripts/setup --cargo cargo-mutants 26.0.0
	@rust/safefetch/mutants/run $(call each,--file=rust/safefetch/src/,FILES) \
		$(call flag,--iterate,ITERATE)
