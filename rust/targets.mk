# SPDX-License-Identifier: GPL-2.0

TEST_STAGES += test-ffi

.PHONY: test-ffi

test-ffi: setup ## Drive the FFI crate on the host, against mock helpers with guard pages
	@$(MAKE) -s -C rust/ffi/tests
	@build/ffi/ffi_test | awk '{ print } /^ok / { ok++ } /^not ok / { bad++ } \
		END { printf "ffi: %d passed, %d failed\n", ok, bad; exit bad || !ok }'
