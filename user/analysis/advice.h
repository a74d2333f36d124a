/* How to remove a root by hand, for those that `prove` cannot remove itself. */
#pragma once

/* Whole sentences; never NULL. */
const char *advice_for(const char *root);
