/* The subcommands. Each takes its own name as argv[0] and returns the exit status. */
#pragma once
#include "base/exit_status.h"

int command_doctor(int argc, char **argv);
int command_run(int argc, char **argv);
int command_attach(int argc, char **argv);
int command_report(int argc, char **argv);
int command_compare(int argc, char **argv);
int command_ab(int argc, char **argv);
int command_prove(int argc, char **argv);
