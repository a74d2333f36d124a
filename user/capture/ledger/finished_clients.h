/* Under -C, which of the clients without a connection will never open another. */
#pragma once
#include "capture/collector.h"

/* At least so many have finished by now. Under --rate it cannot be told, and is 0. */
int finished_clients(const struct capture *capture);
