# SPDX-License-Identifier: GPL-2.0

TEST_STAGES += patches

.PHONY: patches deb

patches: setup ## Write a series for "git am" to build/patches/, and run checkpatch on it
	@series/write

deb: ## Package the production kernel in build/deb/ [BASE_CONFIG=]
	@scripts/setup build-essential debhelper kmod
	@scripts/kernel --config production --deb $(BASE_CONFIG:%=--base-config %)
