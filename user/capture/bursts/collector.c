/*
 * Records bursts. Each is set up ahead of time and read when it is over, so that pgtrace itself
 * does not run while one lasts.
 */
#include <bpf/libbpf.h>

#include "base/clock.h"
#include "capture/bursts/assembly.h"
#include "capture/bursts/schedule.h"
#include "capture/kernel/shared.h"
#include "recording/state_kind.h"

/* Less than this share of an interval in waits for other tasks does not call for longer bursts. */
#define NOTABLE_WAIT_SHARE 0.01

_Static_assert(BURST_MAX_SPANS *(sizeof(struct span_event) + 8) * 2 <= BURST_RING_BYTES,
	       "a burst and its stragglers must fit the ring");

struct bursts {
	struct ring_buffer *ring;
	struct burst_schedule schedule;
	struct burst_slot slot;
	struct assembly *assembly; /* while the ring is being read */
	int64_t from_ns;	   /* monotonic, of the burst in hand; 0 if there is none */
};

static int take_record(void *context, void *record, size_t size)
{
	struct bursts *bursts = context;
	const struct span_event *span = record;

	/* A sleep is emitted when the task next runs, which may be after its burst was read. */
	if (size == sizeof(*span) && (int64_t)span->end >= bursts->from_ns)
		assembly_add_span(bursts->assembly, span);
	else if (size == sizeof(struct subject_event))
		assembly_add_subject(bursts->assembly, record);
	return 0;
}

static void start(void *state, struct capture *capture)
{
	struct bursts *bursts = state;
	int fd = bpf_map__fd(tracer_skeleton(capture->tracer)->maps.spans);

	bursts->ring = ring_buffer__new(fd, take_record, bursts, NULL);
	if (!bursts->ring)
		writer_put_unobserved(capture->writer, "roots of waits",
				      "the buffer for bursts could not be mapped");
}

static int64_t burst_until_ns(const volatile struct control *control)
{
	return control->burst_ns ? (int64_t)(control->burst_from + control->burst_ns) : 0;
}

static void record_burst(struct bursts *bursts, struct capture *capture, int64_t now_ns)
{
	volatile struct control *control = tracer_shared(capture->tracer)->control;
	int64_t until_ns = MIN(burst_until_ns(control), now_ns);
	struct burst *burst;

	if (!bursts->from_ns)
		return;
	control->burst_ns = 0;
	bursts->assembly = assembly_new(capture);
	ring_buffer__consume(bursts->ring);
	burst = assembly_finish(g_steal_pointer(&bursts->assembly));
	burst->start_ns = bursts->slot.from_ns;
	burst->end_ns = until_ns - capture->window_start_ns;
	burst->period_ns = bursts->slot.period_ns / 2 +
			   MAX(bursts->slot.period_ns / 2, burst->end_ns - burst->start_ns);
	if (burst->spans->len > 0 && burst->end_ns > burst->start_ns) {
		burst_schedule_learn(&bursts->schedule, burst);
		writer_put(capture->writer, "burst", burst_to_record(burst));
	}
	burst_free(burst);
	bursts->from_ns = 0;
}

/* Under --duty a burst must lie in a traced window: the next one to begin. */
static int64_t plan_within_duty(struct bursts *bursts, struct capture *capture, int64_t now_ns)
{
	volatile struct control *control = tracer_shared(capture->tracer)->control;
	int64_t length_ns = capture->duty_until_ns - capture->duty_from_ns;
	int64_t after_ns = MAX(capture->duty_until_ns, now_ns + NS_PER_MS) + NS_PER_MS;

	if (capture->duty_from_ns <= now_ns) {
		bursts->from_ns = 0;
		return capture->duty_until_ns > now_ns ? after_ns
						       : now_ns + bursts->slot.period_ns / 2;
	}
	bursts->from_ns = capture->duty_from_ns + length_ns / 8;
	bursts->slot.from_ns = bursts->from_ns - capture->window_start_ns;
	control->burst_from = (uint64_t)bursts->from_ns;
	control->burst_ns =
		(uint64_t)CLAMP(capture->duty_until_ns - bursts->from_ns, 0, BURST_MAX_NS);
	return MAX(after_ns, now_ns + bursts->slot.period_ns);
}

/* --duty thins bursts out like everything else: the schedule runs on the time that is traced. */
static struct burst_slot next_slot(const struct bursts *bursts, const struct capture *capture)
{
	double share = capture->traced_share;
	double age_ns = (double)(monotonic_ns() - capture->window_start_ns);
	struct burst_slot slot = burst_schedule_next(&bursts->schedule, (int64_t)(age_ns * share),
						     g_random_double());

	slot.from_ns = (int64_t)((double)slot.from_ns / share);
	slot.period_ns = (int64_t)((double)slot.period_ns / share);
	return slot;
}

static int64_t timer(void *state, struct capture *capture)
{
	volatile struct control *control = tracer_shared(capture->tracer)->control;
	int64_t origin_ns = capture->window_start_ns, now_ns = monotonic_ns();
	struct bursts *bursts = state;

	if (!bursts->ring)
		return 0;
	if (now_ns < burst_until_ns(control))
		return now_ns + MIN(bursts->slot.period_ns / 2, BURST_MAX_NS);
	record_burst(bursts, capture, now_ns);
	bursts->slot = next_slot(bursts, capture);
	bursts->from_ns = origin_ns + bursts->slot.from_ns;
	control->burst_allowance = bursts->slot.spans;
	if (capture->duty_until_ns)
		return plan_within_duty(bursts, capture, now_ns);
	control->burst_from = (uint64_t)bursts->from_ns;
	control->burst_ns = BURST_MAX_NS;
	return bursts->from_ns + bursts->slot.period_ns / 2;
}

static void interval(void *state, struct capture *capture, struct interval_draft *draft)
{
	struct bursts *bursts = state;
	double all_ns = 0, waits_ns = 0;
	const char *cause;
	json_t *ns;

	(void)capture;
	json_object_foreach(draft->times, cause, ns) {
		all_ns += json_number_value(ns);
		waits_ns += state_awaits_task(state_kind_of(cause)) ? json_number_value(ns) : 0;
	}
	if (waits_ns > NOTABLE_WAIT_SHARE * all_ns)
		burst_schedule_expect_waits(&bursts->schedule);
}

static void finish(void *state, struct capture *capture)
{
	record_burst(state, capture, capture->window_end_ns);
}

static void destroy(void *state)
{
	ring_buffer__free(((struct bursts *)state)->ring);
}

const struct collector burst_collector = {
	.state_size = sizeof(struct bursts),
	.start = start,
	.timer = timer,
	.interval = interval,
	.finish = finish,
	.destroy = destroy,
};
