# SPDX-License-Identifier: GPL-2.0
#
# Print each "target: ## text" of the Makefiles, with those named in "main" first.

/^[a-z][a-z0-9.-]*:.*## / {
	names[++count] = $1
	line[$1] = sprintf("  %-18s %s\n", $1, $2)
}

END {
	print "Start here:"
	n = split(main, first, " ")
	for (i = 1; i <= n; i++) {
		printf "%s", line[first[i]]
		delete line[first[i]]
	}
	print "\nFor working on SafeFetch:"
	for (i = 1; i <= count; i++)
		printf "%s", line[names[i]]
}
