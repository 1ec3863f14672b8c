# SPDX-License-Identifier: GPL-2.0

.PHONY: mutants

mutants: ## Plant small faults in the core, and fail if the host tests miss one [ITERATE=1]
	@scripts/setup --cargo cargo-mutants 26.0.0
	@mutants/run $(if $(filter 1,$(ITERATE)),--iterate)
