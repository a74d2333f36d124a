/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Raw spans, for the short bursts from which roots and the Perfetto export are made. */
#include "burst.h"

#include "span_event.h"

#define WAIT_CLASS_IPC 8
#define WAIT_CLASS_TIMEOUT 9

/* The stretches of PGPROC and of RelationData that hold the fields we want, in every release. */
#define PROC_SEARCH_FROM 56
#define PROC_SEARCH_WORDS 16
#define RELATION_SEARCH_FROM 56
#define RELATION_SEARCH_WORDS 6

/* PostgreSQL's LOCKTAG. */
struct lock_tag {
	__u32 database, relation, block;
	__u16 offset;
	__u8 type, method;
};

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, BURST_RING_BYTES);
} spans SEC(".maps");

/* Of PGPROC.waitLock, once it has been found. */
__u64 wait_lock_offset;

/* CPUs may race here, which makes a burst a little longer. */
static __always_inline void use_allowance(__s64 cost)
{
	control.burst_allowance -= cost;
	if (control.burst_allowance <= 0)
		control.burst_ns =
			lesser(control.burst_ns, elapsed(control.burst_from, bpf_ktime_get_ns()));
}

__noinline int emit_span(struct task_state *task, __u32 cause, __u64 start, __u64 end)
{
	struct connection *connection;
	struct task_state *thread;
	struct span_event *span;

	if (!task || end <= start)
		return 0;
	use_allowance(1);
	span = bpf_ringbuf_reserve(&spans, sizeof(*span), 0);
	if (!span) {
		count_drop(DROP_EVENT);
		return 0;
	}
	connection = connection_at(task->connection);
	thread = connection ? task_at(connection->thread) : NULL;
	span->start = start;
	span->end = end;
	span->turn_from = connection && !client_holds_turn(connection) ? connection->request_at : 0;
	span->parked_ns = connection && cause == CAUSE_CLIENT_READ
				  ? connection->parked_ns + connection->parked_busy_ns
				  : 0;
	span->pid = task->pid;
	span->waker = cause >= CAUSE_QUEUE ? task->waker : 0;
	span->peer = thread ? thread->pid : 0;
	span->cause = cause;
	span->cpu = bpf_get_smp_processor_id();
	span->occupant = task->occupant;
	if (cause >= CAUSE_QUEUE)
		task->waker = 0;
	bpf_ringbuf_submit(span, BPF_RB_NO_WAKEUP);
	return 0;
}

/*
 * PGPROC.waitLock is followed by waitProcLock, which starts with that lock and that PGPROC. No
 * other pair of words points back like this, so the offset needs no table by release.
 */
__noinline __u64 find_awaited_lock(__u64 proc)
{
	if (wait_lock_offset)
		return read_user_word(proc + wait_lock_offset);
	for (__u64 word = 0; word < PROC_SEARCH_WORDS; word++) {
		__u64 offset = PROC_SEARCH_FROM + word * sizeof(__u64);
		__u64 lock = read_user_word(proc + offset);
		__u64 holder = read_user_word(proc + offset + sizeof(__u64));

		if (lock && read_user_word(holder) == lock &&
		    read_user_word(holder + sizeof(__u64)) == proc) {
			wait_lock_offset = offset;
			return lock;
		}
	}
	return 0;
}

/*
 * A wait for a row is a wait for a transaction, whose lock names no relation. The error context
 * does: its argument is {operation, Relation, ctid}. In RelationData, rd_id is followed by the same
 * oid and by the database's, which also stands second in the struct; anything else is some other
 * context.
 */
__noinline __u32 relation_in_error_context(void)
{
	__u64 context = read_user_word(control.symbols.error_context);
	__u64 argument = context ? read_user_word(context + 2 * sizeof(__u64)) : 0;
	__u64 relation = argument ? read_user_word(argument + sizeof(__u64)) : 0;
	__u32 database = 0;

	bpf_probe_read_user(&database, sizeof(database), (const void *)(relation + sizeof(__u32)));
	for (__u64 word = 0; database && word < RELATION_SEARCH_WORDS; word++) {
		__u32 oids[3] = {};

		bpf_probe_read_user(
			oids, sizeof(oids),
			(const void *)(relation + RELATION_SEARCH_FROM + word * sizeof(__u64)));
		if (oids[0] && oids[0] == oids[1] && oids[2] == database)
			return oids[0];
	}
	return 0;
}

/*
 * Tag types up to that of a tuple name a relation, but for the one that 13 added for a database's
 * frozen xid, which has 0 there. So does a transaction's, the next type after them.
 */
#define LAST_RELATION_TAG 4

static __always_inline __u32 awaited_relation(void)
{
	__u64 proc = read_user_word(control.symbols.my_proc);
	__u64 lock = proc ? find_awaited_lock(proc) : 0;
	struct lock_tag tag = {};

	if (!lock || bpf_probe_read_user(&tag, sizeof(tag), (const void *)lock))
		return 0;
	if (tag.type <= LAST_RELATION_TAG && tag.relation)
		return tag.relation;
	return tag.type <= LAST_RELATION_TAG + 1 ? relation_in_error_context() : 0;
}

__noinline int emit_subject(struct task_state *task, __u64 now)
{
	struct subject_event *subject;
	__u32 class;
	__u64 text;

	if (!task || task->sleep_cause < CAUSE_WAIT)
		return 0;
	class = (__u32)(task->sleep_cause - CAUSE_WAIT) / WAITS_PER_CLASS;
	if (class != WAIT_CLASS_LOCK && class != WAIT_CLASS_IPC && class != WAIT_CLASS_TIMEOUT &&
	    class != WAIT_CLASS_IO)
		return 0;
	text = read_user_word(control.symbols.query_string);
	subject = text ? bpf_ringbuf_reserve(&spans, sizeof(*subject), 0) : NULL;
	if (!subject)
		return 0;
	use_allowance(SUBJECT_COST);
	subject->at = now;
	subject->pid = task->pid;
	subject->relation = class == WAIT_CLASS_LOCK ? awaited_relation() : 0;
	if (bpf_probe_read_user_str(subject->statement, sizeof(subject->statement),
				    (const void *)text) < 0)
		subject->statement[0] = '\0';
	bpf_ringbuf_submit(subject, BPF_RB_NO_WAKEUP);
	return 0;
}
