/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Raw spans, for the short bursts from which roots and the Perfetto export are made. */
#include "burst.h"

#include "span_event.h"

__noinline int emit_span(struct task_state *task, __u32 cause, __u64 start, __u64 end)
{
	struct connection *connection;
	struct task_state *thread;
	struct span_event *span;

	if (!task || end <= start)
		return 0;
	span = bpf_ringbuf_reserve(&events, sizeof(*span), 0);
	if (!span) {
		count_drop(DROP_EVENT);
		return 0;
	}
	connection = connection_at(task->connection);
	thread = connection ? task_at(connection->thread) : NULL;
	span->type = EVENT_SPAN;
	span->pid = task->pid;
	span->start = start;
	span->end = end;
	span->turn_from = connection && !client_holds_turn(connection) ? connection->request_at : 0;
	span->waker = cause >= CAUSE_QUEUE ? task->waker : 0;
	span->peer = thread ? thread->pid : 0;
	span->cause = cause;
	span->cpu = bpf_get_smp_processor_id();
	span->connection = task->connection;
	span->occupant = task->occupant;
	if (cause >= CAUSE_QUEUE)
		task->waker = 0;
	bpf_ringbuf_submit(span, BPF_RB_NO_WAKEUP);
	return 0;
}
