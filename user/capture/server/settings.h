/* The settings that may be recorded: those that bear on performance and cannot hold a secret. */
#pragma once

/* Names separated by commas. A server lacks the ones of other majors. */
extern const char recorded_settings[];
