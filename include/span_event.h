/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One stretch that a traced thread spent in one state. Emitted only during a burst. */
#pragma once
#include <linux/types.h>

struct span_event {
	__u32 type; /* EVENT_SPAN */
	__u32 pid;
	__u64 start, end; /* monotonic; the start may lie long before the burst */
	__u64 turn_from;  /* a backend holds its client's turn from here on; 0 if it does not */
	__u32 waker;	  /* of a sleep; 0 if not traced. An interrupt names a bystander */
	__u32 peer;	  /* for a backend, the pgbench thread that it serves */
	__u16 cause;	  /* enum cause_code; running time includes its page faults */
	__u16 cpu;
	__u16 connection; /* index, or 0 */
	__u8 occupant;	  /* enum occupant */
};
