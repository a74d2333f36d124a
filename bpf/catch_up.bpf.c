/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* --duty: finds the state of each task that has not switched since its window opened. */
#include "off_cpu.h"

/* Another process's wait event cannot be read from here, so user space adds that. */
static __always_inline __u32 sleep_cause(struct task_struct *kernel_task, struct task_state *task,
					 __u32 state)
{
	bool is_client = task->occupant == OCCUPANT_CLIENT;

	if (state & TASK_STATE_STOPPED)
		return (is_client ? CAUSE_CLIENT_BLOCKED : CAUSE_SERVER_BLOCKED) + BLOCKED_STOPPED;
	if (is_client)
		return client_sleep_cause(kernel_task, task);
	return CAUSE_SERVER_BLOCKED + blocked_on(kernel_task, task);
}

SEC("iter/task")
int catch_up(struct bpf_iter__task *context)
{
	struct task_struct *kernel_task = context->task;
	struct task_state *task;
	__u32 state;

	if (!kernel_task)
		return 0;
	task = task_of(kernel_task->pid);
	if (!task || task->phase != TASK_UNKNOWN || READ_NUMBER(kernel_task, on_cpu))
		return 0;
	state = kernel_task->__state;
	task->cpu = task_cpu(kernel_task);
	if (state) {
		task->sleep_cause = sleep_cause(kernel_task, task, state);
		task->sleep_is_assumed = false;
		task->phase = TASK_ASLEEP;
		return 0;
	}
	task->phase = TASK_RUNNABLE;
	if (task_is_throttled(kernel_task))
		begin_throttling(kernel_task, task, cpu_at(task->cpu), task->since);
	return 0;
}
