/* Reads a recording, plain or gzipped. The input is untrusted. */
#pragma once
#include "recording/model.h"

/* "-" is stdin. Returns NULL after logging why; a file cut short gives a warning and its start. */
struct recording *recording_read(const char *path);

/* The same from a descriptor, which stays open. `name` is for messages. */
struct recording *recording_read_fd(int fd, const char *name);
