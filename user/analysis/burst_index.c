#include "analysis/burst_index.h"

#include "base/clock.h"
#include "base/text.h"

/* The first row that an id lies under decides. */
static const struct {
	const char *prefix;
	enum state_kind kind;
} state_kinds[] = {
	{"server.cpu", STATE_RUNNING},
	{"client.cpu", STATE_RUNNING},
	{"server.sched.idle_exit", STATE_IDLE_EXIT},
	{"client.sched.idle_exit", STATE_IDLE_EXIT},
	{"server.sched.runqueue", STATE_RUN_QUEUE},
	{"client.sched.runqueue", STATE_RUN_QUEUE},
	{"server.wait.lock", STATE_LOCK},
	{"server.wait.bufferpin", STATE_LOCK},
	{"server.wait.lwlock", STATE_LWLOCK},
	/* A standby's reply is what ends this one; the WAL sender only passes it on. */
	{"server.wait.ipc.syncrep", STATE_OTHER},
	{"server.wait.ipc", STATE_COOPERATION},
	{"server.wait.io.aioiocompletion", STATE_COOPERATION},
	{"server.wait.activity", STATE_NO_WORK},
	{"server.wait.client", STATE_NO_WORK},
};

enum state_kind state_kind_of(const char *cause)
{
	for (size_t i = 0; i < G_N_ELEMENTS(state_kinds); i++) {
		if (id_is_under(cause, state_kinds[i].prefix))
			return state_kinds[i].kind;
	}
	return STATE_OTHER;
}

bool state_awaits_task(enum state_kind kind)
{
	return kind == STATE_LOCK || kind == STATE_LWLOCK || kind == STATE_COOPERATION;
}

static void add_cpu_span(struct burst_index *index, const struct burst_span *span)
{
	GPtrArray *spans = g_hash_table_lookup(index->cpu_spans, GINT_TO_POINTER(span->cpu));

	if (!spans) {
		spans = g_ptr_array_new();
		g_hash_table_insert(index->cpu_spans, GINT_TO_POINTER(span->cpu), spans);
	}
	g_ptr_array_add(spans, (void *)span);
}

/* A backend's thread is whichever one wakes it. With a single thread there is no doubt. */
static void find_threads(struct burst_index *index)
{
	const struct burst *burst = index->burst;
	int thread = BURST_NONE, threads = 0;

	for (guint task = 0; task < burst->tasks->len; task++) {
		if (burst_task_at(burst, (int)task)->role == BURST_CLIENT) {
			thread = (int)task;
			threads++;
		}
	}
	for (guint task = 0; task < burst->tasks->len; task++)
		index->threads[task] = threads == 1 ? thread : BURST_NONE;
	for (guint i = 0; i < burst->spans->len; i++) {
		const struct burst_span *span = burst_span_at(burst, i);

		if (span->waker != BURST_NONE && index->kinds[span->state] == STATE_NO_WORK &&
		    burst_task_at(burst, span->waker)->role == BURST_CLIENT)
			index->threads[span->task] = span->waker;
	}
}

static void index_build(struct burst_index *index, struct burst *burst)
{
	*index = (struct burst_index){
		.burst = burst,
		.kinds = g_new(enum state_kind, burst->states->len),
		.task_spans = g_new(GPtrArray *, burst->tasks->len),
		.threads = g_new(int, burst->tasks->len),
		.cpu_spans =
			g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
	};
	for (guint state = 0; state < burst->states->len; state++)
		index->kinds[state] = state_kind_of(burst_state_at(burst, (int)state));
	for (guint task = 0; task < burst->tasks->len; task++)
		index->task_spans[task] = g_ptr_array_new();
	for (guint i = 0; i < burst->spans->len; i++) {
		const struct burst_span *span = burst_span_at(burst, i);

		g_ptr_array_add(index->task_spans[span->task], (void *)span);
		if (index->kinds[span->state] == STATE_RUNNING)
			add_cpu_span(index, span);
	}
	find_threads(index);
}

static void index_clear(struct burst_index *index)
{
	for (guint task = 0; task < index->burst->tasks->len; task++)
		g_ptr_array_unref(index->task_spans[task]);
	g_hash_table_unref(index->cpu_spans);
	g_free(index->threads);
	g_free(index->task_spans);
	g_free(index->kinds);
	burst_free(index->burst);
}

int bursts_visit(const struct run *run, struct time_range range, burst_visitor visit, void *context)
{
	const json_t *record;
	int visited = 0;
	size_t i;

	json_array_foreach(run_records(run, "burst"), i, record) {
		double start_s = get_number(record, "start_ns") / NS_PER_S;
		struct burst_index index;
		struct burst *burst;

		if (!(start_s >= range.from_s && start_s < range.to_s))
			continue;
		burst = burst_from_record(record);
		if (!burst)
			continue;
		index_build(&index, burst);
		visit(&index, context);
		index_clear(&index);
		visited++;
	}
	return visited;
}

/* How many of the spans had ended by then. */
static guint count_ended(const GPtrArray *spans, int64_t at_ns)
{
	guint low = 0, high = spans ? spans->len : 0;

	while (low < high) {
		guint middle = low + (high - low) / 2;
		const struct burst_span *span = spans->pdata[middle];

		if (span->end_ns <= at_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static const struct burst_span *span_covering(const GPtrArray *spans, int64_t at_ns)
{
	guint ended = count_ended(spans, at_ns);
	const struct burst_span *span = spans && ended < spans->len ? spans->pdata[ended] : NULL;

	return span && span->start_ns <= at_ns ? span : NULL;
}

const struct burst_span *burst_task_span(const struct burst_index *index, int task, int64_t at_ns)
{
	return span_covering(index->task_spans[task], at_ns);
}

const struct burst_span *burst_cpu_span(const struct burst_index *index, int cpu, int64_t at_ns)
{
	return span_covering(g_hash_table_lookup(index->cpu_spans, GINT_TO_POINTER(cpu)), at_ns);
}

const struct burst_span *burst_cpu_span_before(const struct burst_index *index, int cpu,
					       int64_t at_ns)
{
	const GPtrArray *spans = g_hash_table_lookup(index->cpu_spans, GINT_TO_POINTER(cpu));
	guint ended = count_ended(spans, at_ns);

	return ended ? spans->pdata[ended - 1] : NULL;
}

bool burst_task_is_past(const struct burst_index *index, int task, int64_t at_ns)
{
	return count_ended(index->task_spans[task], at_ns) == index->task_spans[task]->len;
}
