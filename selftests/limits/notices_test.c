// SPDX-License-Identifier: GPL-2.0
/* What an operator sees of a stopped race and of a refusal: counters, log lines and events. */

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "kselftest_harness.h"
#include "lib/counters.h"
#include "lib/klog.h"
#include "lib/params.h"
#include "lib/steps.h"

#define TRACING	"/sys/kernel/tracing/"
#define NOBODY	65534

FIXTURE(operator) {
	char trace[16 * PAGE];
};

FIXTURE_SETUP(operator)
{
	must(write_text(TRACING "events/safefetch/enable", "1"));
	close(must(open(TRACING "trace", O_WRONLY | O_TRUNC)));
}

FIXTURE_TEARDOWN(operator)
{
	write_text(TRACING "events/safefetch/enable", "0");
	write_text("/proc/sys/kernel/panic_on_warn", "0");
	params_restore();
}

#define TRACED(text) strstr(read_text(TRACING "trace", self->trace, sizeof(self->trace)), text)

static void race(void *unused)
{
	if (probe(ABI_NATIVE) != PROBE_PROTECTED)
		errx(1, "the second fetch saw the change");
}

TEST_F(operator, sees_a_stopped_race_without_a_panic)
{
	long before = counter("prevented");
	char line[100];

	must(write_text("/proc/sys/kernel/panic_on_warn", "1"));
	race(NULL);
	EXPECT_EQ(before + 1, counter("prevented"));
	EXPECT_NE(NULL, TRACED("safefetch_prevented: syscall=ioctl addr=0x"));
	EXPECT_NE(NULL, TRACED(" len=1 site=driver_ioctl+"));

	must(prctl(PR_SET_NAME, "two\nlines"));
	must(setresuid(NOBODY, 0, 0));
	snprintf(line, sizeof(line), "lines[%d]: ioctl: race prevented: uid %d ", getpid(), NOBODY);
	EXPECT_TRUE(klog_gains(line, race, NULL));
	EXPECT_FALSE(klog_has("two\\x0alines"));
}

static void race_as(uid_t user, int times)
{
	must(setresuid(user, 0, 0));
	while (times--)
		race(NULL);
}

/* Between them, the loud ones could fill the log's allowance twice over. */
TEST_F(operator, hears_a_quiet_user_among_loud_ones)
{
	for (uid_t loud = 5000; loud < 5020; loud++)
		race_as(loud, 12);
	race_as(5100, 1);
	EXPECT_TRUE(klog_has("uid 5100 fetched bytes again that had changed, in driver_ioctl+"));
}

/* Once its parent has mapped @count IDs, has a write refused as each of them. */
static int be_refused_as_each(uid_t count)
{
	const int file = must(memfd_create("", 0));
	const char *bytes = map_low(4 * PAGE);

	must(prctl(PR_SET_NAME, "many ids"));
	must(unshare(CLONE_NEWUSER));
	raise(SIGSTOP);
	for (uid_t user = 0; user < count; user++) {
		must(setresuid(user, 0, 0));
		if (pwrite(file, bytes, 4 * PAGE, 0) == 4 * PAGE)
			return 1;
	}
	return 0;
}

TEST_F(operator, hears_the_ids_of_a_namespace_as_one_user)
{
	char path[64];
	pid_t child;

	param_set("elide", "0");
	param_set("iter_budget", "0");
	param_set("strict", "1");
	child = must(fork());
	if (!child)
		_exit(be_refused_as_each(100));
	must(waitpid(child, NULL, WUNTRACED));
	snprintf(path, sizeof(path), "/proc/%d/uid_map", child);
	must(write_text(path, "0 6000 100"));
	must(kill(child, SIGCONT));
	ASSERT_EQ(0, reap(child));

	EXPECT_GE(klog_count("safefetch: many ids["), 10);
	EXPECT_LT(klog_count("safefetch: many ids["), 50);
}

TEST_F(operator, sees_nothing_without_a_race_or_without_the_comparison)
{
	char *bytes = map_low(PAGE), own[] = "own";
	long before = counter("prevented");

	run_steps(ABI_NATIVE, (struct step[]){
		STEP(COPY, bytes, 100, NULL), STEP(WRITE, bytes, sizeof(own), own),
		STEP(COPY, bytes, PAGE, NULL), {}
	});
	param_set("compare", "0");
	race(NULL);
	EXPECT_EQ(before, counter("prevented"));
	EXPECT_EQ(NULL, TRACED("safefetch_prevented"));
}

TEST_F(operator, sees_a_refusal)
{
	struct step steps[] = { STEP(COPY, map_low(MIB), MIB, NULL), {} };

	param_set("bulk_budget", "0");
	param_set("strict", "1");
	run_steps(ABI_NATIVE, steps);
	EXPECT_EQ(-EFAULT, steps[0].result);
	EXPECT_NE(NULL, TRACED("safefetch_refused: syscall=ioctl why=safefetch.bulk_budget"));
}

TEST_F(operator, finds_each_counter_in_sysfs_for_root_alone)
{
	char stats[PAGE], path[100], value[30], *end;

	race(NULL);
	read_text(SAFEFETCH_DEBUGFS "stats", stats, sizeof(stats));
	for (char *name = strtok(stats, " "); name; strtok(NULL, "\n"), name = strtok(NULL, " ")) {
		snprintf(path, sizeof(path), "/sys/kernel/safefetch/%s", name);
		strtol(read_text(path, value, sizeof(value)), &end, 10);
		EXPECT_TRUE(end != value && !strcmp(end, "\n"));
		must(seteuid(NOBODY));
		EXPECT_EQ(-1, open(path, O_RDONLY));
		must(seteuid(0));
	}
	read_text("/sys/kernel/safefetch/prevented", value, sizeof(value));
	EXPECT_EQ(counter("prevented"), atol(value));
}

TEST_HARNESS_MAIN
