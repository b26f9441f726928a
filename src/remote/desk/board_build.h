/* Finds the static afar that suits a board, among those that were built or installed. */
#pragma once

#include "remote/desk/survey.h"

/* The error gives the command that builds one. */
struct error *board_build_find(const struct survey *survey, struct arena *arena, const char **path);
/* "make target CROSS=arm-linux-gnueabihf-" */
const char *board_build_command(const struct survey *survey, struct arena *arena);
