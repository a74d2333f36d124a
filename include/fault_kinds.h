/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The server's page faults by mapping. Its processes are forks, so one layout serves them all. */
#pragma once
#include <linux/types.h>

enum fault_kind {
	FAULT_OTHER, /* not mapped in the postmaster */
	FAULT_SHARED,
	FAULT_HEAP,
	FAULT_CODE,
	FAULT_STACK,
	FAULT_KIND_COUNT,
};

struct fault_totals {
	__u64 minor, major, ns;
};

#define LAYOUT_REGIONS 256

/* Ascending regions that cover all addresses. Unused ones start at the highest address. */
struct memory_layout {
	__u64 starts[LAYOUT_REGIONS];
	__u8 kinds[LAYOUT_REGIONS];
};

/* Hides what the compiler knows about a value, so that it keeps the masks the verifier needs. */
static inline __u64 opaque(__u64 value)
{
	__asm__ volatile("" : "+r"(value));
	return value;
}

/* Branch-free, which spares the verifier a path for every region. Addresses are below 2^63. */
static inline __u32 layout_kind(const struct memory_layout *layout, __u64 address)
{
	__u64 found = 0;

	for (__u64 step = LAYOUT_REGIONS / 2; step; step /= 2) {
		__u64 middle = opaque(found + step) % LAYOUT_REGIONS;
		__u64 is_below = opaque((__s64)(address - layout->starts[middle]) >> 63);

		found += step & ~is_below;
	}
	return layout->kinds[opaque(found) % LAYOUT_REGIONS];
}
