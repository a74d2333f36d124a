/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The records of a burst. They have a ring buffer of their own, and their sizes tell them apart. */
#pragma once
#include <linux/types.h>

/* One stretch that a traced thread spent in one state. */
struct span_event {
	__u64 start, end; /* monotonic; the start may lie long before the burst */
	__u64 turn_from;  /* a backend holds its client's turn from here on; 0 if it does not */
	__u64 parked_ns;  /* of a wait for the client: how long that client paused on purpose */
	__u32 pid;
	__u32 waker; /* of a sleep; 0 if not traced. An interrupt names a bystander */
	__u32 peer;  /* for a backend, the pgbench thread that it serves */
	__u16 cause; /* enum cause_code; running time includes its page faults */
	__u16 cpu;
	__u8 occupant; /* enum occupant */
};

#define SUBJECT_TEXT_LENGTH 144

/* What a server process is about to sleep for. The span of that sleep starts at `at`. */
struct subject_event {
	__u64 at;
	__u32 pid;
	__u32 relation; /* an oid, or 0 */
	char statement[SUBJECT_TEXT_LENGTH];
};

/* A subject takes as much of a burst's allowance as this many spans. */
#define SUBJECT_COST 3

/* The ring holds a whole burst, since nobody reads it before the burst is over. */
#define BURST_RING_BYTES (2 << 20)
