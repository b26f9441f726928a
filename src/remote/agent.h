/*
 * What a desk starts on a board. It runs afar's commands one after another, each in a process of
 * its own, and carries their input, output and files over its own standard input and output.
 */
#pragma once

#include "base/error.h"

/* As main(). */
typedef int command_runner(int argc, char **argv);

/* Returns once the desk has gone or fallen silent, and the last command has ended. */
struct error *agent_serve(command_runner *run);
