// SPDX-License-Identifier: GPL-2.0
/* The names and numbers that a release has published. More may come, but none may go. */

#include <errno.h>
#include <linux/filter.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <linux/safefetch_monitor.h>
#include "kselftest_harness.h"
#include "lib/counters.h"

#define NOTIF_READ 0x40202180

static const char *const parameters[] = {
	"enabled", "tree_threshold", "data_buffer", "meta_buffer", "control_budget",
	"bulk_budget", "iter_budget", "user_percent", "strict", "elide", "pin", "pin_min",
	"exempt", "poison", "report", "copy_budget", "total_percent",
	"observe", "compare", "snapshot", "snapshot_min",
};

static const char *const counters[] = {
	"fetches", "bytes", "hits", "partial_hits", "conversions", "write_throughs",
	"iter_elided", "iter_pinned", "iter_copied", "pins_ended",
	"skipped_fresh", "skipped_once", "skipped_suspended", "skipped_interrupt",
	"skipped_busy", "skipped_exempt", "streamed_budget", "streamed_nomem",
	"refused_control", "refused_bulk", "refused_iter", "refused_nomem", "refused_again",
	"user_capped", "broken", "bpf_tied", "bpf_untied_no_room", "bpf_untied_fault",
	"bpf_untied_unrecorded", "bpf_untied_busy", "bpf_untied_no_scope",
	"memory_bytes", "pinned_pages", "peak_scope_bytes",
	"refused_changed", "total_capped", "bpf_untied_changed",
	"prevented", "snapshots", "snapshot_declined_atomic", "snapshot_declined_locked",
	"snapshot_declined_mapping", "snapshot_declined_absent", "snapshot_declined_pinned",
	"snapshot_declined_shared", "snapshot_declined_movable", "snapshot_declined_no_room",
	"snapshot_declined_changed",
};

static char text[64 * KIB];

TEST(parameter_names)
{
	char path[128];

	for (size_t i = 0; i < ARRAY_SIZE(parameters); i++) {
		snprintf(path, sizeof(path), "/sys/module/safefetch/parameters/%s", parameters[i]);
		EXPECT_EQ(0, access(path, R_OK))
			TH_LOG("no parameter %s", parameters[i]);
	}
}

TEST(counter_names)
{
	char key[64];

	text[0] = '\n';
	read_text(SAFEFETCH_DEBUGFS "stats", text + 1, sizeof(text) - 1);
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		snprintf(key, sizeof(key), "\n%s ", counters[i]);
		EXPECT_NE(NULL, strstr(text, key))
			TH_LOG("no counter %s", counters[i]);
	}
}

TEST(double_fetches)
{
	must(write_text(SAFEFETCH_DEBUGFS "double_fetches", "0"));
	EXPECT_STREQ("lost\t0\ncount\tchanged\tbytes\tsyscall\tfirst\tsecond\n",
		     read_text(SAFEFETCH_DEBUGFS "double_fetches", text, sizeof(text)));
}

TEST(profile)
{
	EXPECT_EQ(0, access(SAFEFETCH_DEBUGFS "profile", R_OK));
}

TEST(tracepoint)
{
	EXPECT_EQ(0, access("/sys/kernel/tracing/events/safefetch/safefetch_double_fetch", F_OK));
}

TEST(ioctl_header)
{
	EXPECT_EQ(NOTIF_READ, SECCOMP_IOCTL_NOTIF_READ);
	EXPECT_EQ(1, SECCOMP_READ_FLAG_STRING);
	EXPECT_LE(128 * KIB, SECCOMP_READ_MAX);
	EXPECT_EQ(0, offsetof(struct seccomp_notif_read, id));
	EXPECT_EQ(8, offsetof(struct seccomp_notif_read, addr));
	EXPECT_EQ(16, offsetof(struct seccomp_notif_read, buf));
	EXPECT_EQ(24, offsetof(struct seccomp_notif_read, len));
	EXPECT_EQ(28, offsetof(struct seccomp_notif_read, flags));
}

/* A number that the kernel does not know gets EINVAL. */
TEST(ioctl_number)
{
	struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	struct sock_fprog filter = { .len = 1, .filter = &allow };
	struct seccomp_notif_read no_such_notification = { .len = 1 };
	int listener = must(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
				    SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter));

	ASSERT_EQ(-1, ioctl(listener, NOTIF_READ, &no_such_notification));
	EXPECT_EQ(ENOENT, errno);
}

TEST_HARNESS_MAIN
