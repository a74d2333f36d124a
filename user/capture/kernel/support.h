/* Whether this kernel and this process can trace, and what to do when not. */
#pragma once
#include <stdbool.h>

struct btf;

bool support_has_privileges(void);

/* Each logs what is missing. */
bool support_check_privileges(void);
struct btf *support_load_btf(void);

bool support_has_tracepoint(const struct btf *kernel, const char *name);

/* Keeps libbpf quiet, unless PGTRACE_DEBUG is set. */
void support_capture_libbpf_log(void);

/* `what` completes "could not ..."; `error` is a positive errno. */
void support_explain_failure(const char *what, int error);

/* A software perf event that fires on every occurrence on one CPU, or -1 with errno set. */
int support_open_software_event(int event, int cpu);
