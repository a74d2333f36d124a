/* What cause ids mean to a reader. */
#pragma once

/* Plain words for any id, known or not, such as "waking an idle core, client". g_free() it. */
char *cause_label(const char *id);

/* What removing a cause would do, as far as its id tells. 0 is for a row that does not say. */
enum cause_kind {
	CAUSE_DELAY = 1, /* holds up its own transaction */
	CAUSE_WORK,	 /* uses a core, and so holds up whoever waits for one */
	CAUSE_QUEUE,	 /* waits for a core or a thread that does other clients' work */
	CAUSE_INTENDED,	 /* asked for, or no cause at all */
};

enum cause_kind cause_kind(const char *id);

/* The coarse group that per-transaction and per-backend records use, or the id itself. */
const char *cause_group(const char *id);

/* Words that follow "time spent", shared by related rows: "waking idle cores". g_free() it. */
char *cause_theme(const char *id);

/* The name of the rows that one change moves together, or of this one if alone. g_free() it. */
char *cause_lead_label(const char *id);

/* How to remove it by hand, in whole sentences; never NULL. */
const char *cause_advice(const char *id);
