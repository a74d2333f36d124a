/*
 * Measures how much slower code runs on this machine right after a sleep. The benchmark cannot show
 * that when all of its sleeps are alike, so a short probe runs once it has ended.
 */
#include <poll.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "capture/collector.h"

#define REPEATS 7
#define WARM_UP_RUNS 3

static const int sleeps_us[] = {0, 50, 500, 4000};

/* Like a simple statement, it passes once through much code: a socket, a parser, an allocator. */
static void serve_a_request(const int sockets[2])
{
	static const char request[] = "{\"query\":\"select a from t where b = 1\","
				      "\"rows\":[1,2.5,null,true],\"plan\":{\"cost\":0.29}}";
	struct pollfd readable = {.fd = sockets[1], .events = POLLIN};
	char received[sizeof(request)] = "";
	regex_t pattern;
	json_t *parsed;
	char *reply;

	if (send(sockets[0], request, sizeof(request), MSG_DONTWAIT) < 0 ||
	    poll(&readable, 1, 0) < 0 ||
	    recv(sockets[1], received, sizeof(received), MSG_DONTWAIT) < 0)
		return;
	parsed = json_loads(received, 0, NULL);
	reply = json_dumps(parsed, JSON_SORT_KEYS);
	if (reply && regcomp(&pattern, "select [a-z]+ from", REG_EXTENDED) == 0) {
		regexec(&pattern, reply, 0, NULL, 0);
		regfree(&pattern);
	}
	free(reply);
	json_decref(parsed);
}

struct samples {
	int64_t sleep_cpu_ns[REPEATS]; /* of falling asleep and waking up */
	int64_t work_ns[REPEATS];
};

static int64_t thread_cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static void take_sample(const int sockets[2], int sleep_us, struct samples *samples, int repeat)
{
	int64_t before_ns, awake_ns;

	for (int run = 0; run < WARM_UP_RUNS; run++)
		serve_a_request(sockets);
	before_ns = thread_cpu_ns();
	if (sleep_us)
		g_usleep((gulong)sleep_us);
	awake_ns = thread_cpu_ns();
	serve_a_request(sockets);
	samples->work_ns[repeat] = thread_cpu_ns() - awake_ns;
	samples->sleep_cpu_ns[repeat] = awake_ns - before_ns;
}

static int compare_times(const void *left, const void *right)
{
	const int64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

static int64_t median(int64_t times[REPEATS])
{
	qsort(times, REPEATS, sizeof(*times), compare_times);
	return times[REPEATS / 2];
}

static void finish(void *state, struct capture *capture)
{
	struct samples samples[G_N_ELEMENTS(sleeps_us)];
	json_t *record;
	int sockets[2];

	(void)state;
	if (!capture->pgbench || !capture->window_start_ns ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
		return;
	for (int repeat = 0; repeat < REPEATS; repeat++) {
		for (size_t i = 0; i < G_N_ELEMENTS(sleeps_us); i++)
			take_sample(sockets, sleeps_us[i], &samples[i], repeat);
	}
	close(sockets[0]);
	close(sockets[1]);
	record = json_object();
	for (size_t i = 0; i < G_N_ELEMENTS(sleeps_us); i++) {
		json_t *point = append_object(child_array(record, "points"));

		set_integer(point, "sleep_us", sleeps_us[i]);
		set_integer(point, "work_ns", median(samples[i].work_ns));
		set_integer(point, "sleep_cpu_ns", median(samples[i].sleep_cpu_ns));
	}
	writer_put(capture->writer, "cold_start", record);
}

const struct collector cold_start_collector = {.name = "cold start", .finish = finish};
