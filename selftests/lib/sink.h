/* SPDX-License-Identifier: GPL-2.0 */
/* Things to write to, and to read the same bytes back from. */
#ifndef SELFTESTS_SINK_H
#define SELFTESTS_SINK_H

enum sink_kind {
	SINK_EXT4,
	SINK_TMPFS,
	SINK_PIPE,
	SINK_UNIX_STREAM,
	SINK_UNIX_DGRAM,
	SINK_TCP,
	SINK_UDP,
	SINK_TLS,
};

struct sink {
	int reader, writer;
};

/* TCP and UDP sockets are connected to each other over the loopback interface. */
struct sink open_sink(enum sink_kind kind);

#endif /* SELFTESTS_SINK_H */
