/* The subcommands. Each takes its own name as argv[0] and returns the exit status. */
#pragma once

/* As with env(1), so that a command's own status can pass through. */
#define EXIT_PGTRACE_FAILED 125
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

int command_doctor(int argc, char **argv);
int command_run(int argc, char **argv);
int command_attach(int argc, char **argv);
int command_report(int argc, char **argv);
int command_compare(int argc, char **argv);
int command_ab(int argc, char **argv);
int command_prove(int argc, char **argv);
