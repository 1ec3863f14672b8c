# SPDX-License-Identifier: GPL-2.0

TEST_STAGES += patches

.PHONY: patches test-patches

patches: setup ## Write a series for "git am" to build/patches/, and run checkpatch on it
	@series/write

test-patches: patches ## Apply that series to a pristine kernel, and build each of its patches
	@series/check
