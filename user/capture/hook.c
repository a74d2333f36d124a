/* Shell commands that run between benchmarks. */
#include <unistd.h>

#include "base/log.h"
#include "capture/child.h"
#include "capture/interrupt.h"
#include "capture/session.h"
#include "capture/user.h"

int session_run_hook(const char *script)
{
	char *const command[] = {"/bin/sh", "-c", (char *)script, NULL};
	g_auto(GStrv) environment = user_environment();
	struct child child;
	int status;

	interrupt_catch();
	/* An earlier signal must not end a hook that cleans up after it. */
	interrupt_acknowledge();
	log_progress_clear();
	status = child_start(&child, command, environment, STDERR_FILENO, STDERR_FILENO);
	if (status)
		return status;
	child_start_guard(&child);
	while (child_poll(&child, NULL, 0, 0))
		continue;
	return child_reap(&child).status;
}
