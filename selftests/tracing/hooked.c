// SPDX-License-Identifier: GPL-2.0
/*
 * A BPF program on a security hook or a function reads the argument of an ioctl
 * while a thread flips it. Prints how often the call used another value than the
 * program saw, with SafeFetch off and then on, and how many calls that took.
 *
 * usage: hooked lsm|lsm.s|fentry|fexit BTF_ID
 */

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "lib/params.h"
#include "monitor/tracer.h"

/* Each phase goes on until this many calls have used another value than the one before. */
#define TURNS 2000

static int argument;

static void *flip(void *unused)
{
	for (unsigned int i = 0; ; i++)
		__atomic_store_n(&argument, i % 2, __ATOMIC_RELAXED);
	return NULL;
}

static struct tracer hook(const char *kind, int btf_id)
{
	const bool lsm = !strncmp(kind, "lsm", 3), sleeps = strstr(kind, ".s");
	const struct bpf_read read = {
		sleeps ? BPF_FUNC_copy_from_user : BPF_FUNC_probe_read_user,
		&argument, sizeof(argument),
	};
	struct program p = {};
	struct tracer tracer = { emit_tracer(&p, getpid(), &read, 1) };
	union bpf_attr attr = {
		.prog_type = lsm ? BPF_PROG_TYPE_LSM : BPF_PROG_TYPE_TRACING,
		.prog_flags = sleeps ? BPF_F_SLEEPABLE : 0,
		.expected_attach_type = strcmp(kind, "fexit") ? BPF_TRACE_FENTRY : BPF_TRACE_FEXIT,
		.attach_btf_id = btf_id,
		.insns = (unsigned long)p.code,
		.insn_cnt = p.length,
		.license = (unsigned long)"GPL",
	};

	if (lsm)
		attr.expected_attach_type = BPF_LSM_MAC;
	tracer.link = must(attach(must(bpf(BPF_PROG_LOAD, &attr)), NULL));
	return tracer;
}

static void race(struct tracer tracer, int file, const char *mode)
{
	int calls = 0, fooled = 0, last = 0;

	param_set("enabled", mode);
	for (int turns = 0; turns < TURNS; calls++) {
		int used;

		arm(tracer);
		must(ioctl(file, FIONBIO, &argument));
		if (tracer.trace->runs || tracer.trace->results[0])
			errx(1, "the program has not read the argument");
		used = !!(must(fcntl(file, F_GETFL)) & O_NONBLOCK);
		fooled += used != tracer.trace->bytes[0][0];
		turns += used != last;
		last = used;
	}
	printf("%s %d of %d\n", mode, fooled, calls);
}

int main(int argc, char **argv)
{
	struct tracer tracer;
	pthread_t thread;
	int file;

	if (argc != 3)
		errx(2, "usage: hooked KIND BTF_ID");
	tracer = hook(argv[1], atoi(argv[2]));
	file = must(open("/dev/null", O_RDONLY));
	if (pthread_create(&thread, NULL, flip, NULL))
		errx(1, "cannot start a thread");
	race(tracer, file, "off");
	race(tracer, file, "on");
	return 0;
}
