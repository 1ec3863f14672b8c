# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What the two LMBench workloads share. LMBench runs with the working directory
# as its root, since waiting for the host's files would count as time.

readonly size=2m

if [[ ${COUNTING:-} ]]; then
	# Time five million instructions, without first calibrating the loop.
	readonly rate=200
	readonly settings=(LD_PRELOAD=/bin/fast-clock.so CLOCK_RATE="$rate" ENOUGH=1000000)
else
	readonly rate=1
	readonly settings=(ENOUGH=50000)
fi

furnish_root() {
	local built=$PACKAGES/usr/lib/lmbench/bin/x86_64-linux-gnu

	mkdir -p bin dev etc tmp var/tmp/lmbench
	mount --bind /dev dev
	cp "$built"/{lat_{syscall,select,sig,pipe,unix,proc,tcp,udp,connect},bw_*,lmdd} bin
	cp /bin/sh /usr/bin/env "$PROGRAMS/fast-clock.so" bin
	# lat_proc has this path built in.
	cp "$built/hello" var/tmp/lmbench
	LD_LIBRARY_PATH=$PACKAGES/usr/lib/x86_64-linux-gnu ldd bin/{sh,env,lat_tcp} |
		grep -o '[[:space:]]/[^ ]*' | sort -u | xargs cp --target-directory=bin
	ln -s bin lib
	ln -s bin lib64
	echo "hosts: files" >etc/nsswitch.conf
	echo "127.0.0.1 localhost" >etc/hosts
	head -c "${size^^}" /dev/zero >tmp/file
}

lmbench() {
	chroot . /bin/env -i PATH=/bin LOOP_O=0 TIMING_O=0 "${settings[@]}" "$@"
}

# Print a row's name, the rate of the clock, and the last line that LMBench wrote.
row() {
	local name=$1 output sample
	shift

	for ((sample = 0; sample < SAMPLES; sample++)); do
		output=$(lmbench "$@" 2>&1) || {
			echo "$name: status $?: $output" >&2
			return 1
		}
		printf '%s\t%s\t%s\n' "$name" "$rate" "${output##*$'\n'}"
	done
}

# Start a server, which goes into the background by itself.
serve() {
	lmbench "$1" -s
	sleep 0.5
}

furnish_root
