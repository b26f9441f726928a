/* Which socket each CPU of the recorded machine is in. */
#pragma once

#include "perfdata/recording.h"

#define NO_SOCKET UINT32_MAX

/* A view of the recording's description of its topology. */
struct cpu_sockets {
	struct bytes cores; /* for each CPU a u32 for its core, then one for its socket */
	struct bytes dies;  /* for each CPU a u32; empty if the machine has no such level */
	bool big_endian;
};

struct error *recording_sockets(const struct recording *recording, struct cpu_sockets *sockets);

static inline u32 cpu_sockets_count(const struct cpu_sockets *sockets)
{
	return (u32)(sockets->cores.size / 8);
}

static inline u32 socket_of_cpu(const struct cpu_sockets *sockets, u32 cpu)
{
	return cpu < cpu_sockets_count(sockets)
		       ? load_u32(sockets->cores.data + 8 * (size_t)cpu + 4, sockets->big_endian)
		       : NO_SOCKET;
}

/* These two take only a CPU that has a socket. */
static inline u32 core_of_cpu(const struct cpu_sockets *sockets, u32 cpu)
{
	return load_u32(sockets->cores.data + 8 * (size_t)cpu, sockets->big_endian);
}

static inline u32 die_of_cpu(const struct cpu_sockets *sockets, u32 cpu)
{
	return sockets->dies.size
		       ? load_u32(sockets->dies.data + 4 * (size_t)cpu, sockets->big_endian)
		       : 0;
}
