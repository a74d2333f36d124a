/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The system calls in which a pgbench thread waits for a reply, or for time to pass. */
#pragma once
#include <linux/types.h>

#if defined(__TARGET_ARCH_x86) || defined(__x86_64__)
#define SYSCALL_PPOLL 271

/* poll, select, nanosleep, clock_nanosleep, pselect6 */
static inline __attribute__((always_inline)) _Bool parks_like_ppoll(__u32 number)
{
	return number == 7 || number == 23 || number == 35 || number == 230 || number == 270;
}
#else
#define SYSCALL_PPOLL 73

/* arm64: pselect6, nanosleep, clock_nanosleep */
static inline __attribute__((always_inline)) _Bool parks_like_ppoll(__u32 number)
{
	return number == 72 || number == 101 || number == 115;
}
#endif
