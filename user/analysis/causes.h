/* What cause ids mean to a reader. */
#pragma once

/* Plain words for any id, known or not, such as "waking an idle core, client". g_free() it. */
char *cause_label(const char *id);
