/* Sets of CPUs, processes or threads. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

/* In rising order, without repeats. */
typedef VEC(s32) id_set;

void id_set_add(id_set *set, s32 id);
bool id_set_has(const id_set *set, s32 id);
void id_set_free(id_set *set);
/* Adds those of a list such as "0,2-3". */
struct error *id_set_parse(const char *list, id_set *set);

struct error *online_cpus(id_set *cpus);
/* Adds those that the machine has, but that are not `online`. */
void offline_cpus(const id_set *online, id_set *cpus);
/* One more than the highest number that a CPU of this machine has, online or not. */
u32 present_cpu_count(void);
