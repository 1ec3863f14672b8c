# SPDX-License-Identifier: GPL-2.0

TEST_STAGES += selftests

.PHONY: selftests

selftests: kernel ## Run the selftests in guests [FILTER=scope/exec] [CONFIG=]
	@selftests/run --config $(IMAGE_NAME) $(FILTER:%='%')
