#include "events/metrics/builtin_metrics.h"

#include "events/builtin_events.h"
#include "events/metrics/constants.h"

#define CLOCK "(cpu\\-clock if #target_cpu else task\\-clock)"
#define PER_SECOND(event) event " * 1e9 / " CLOCK
#define LOAD_MISSES(cache) cache "\\-load\\-misses / " cache "\\-loads"

const struct metric generic_metrics[] = {
	{ "CPUs_utilized", CLOCK " / (duration_time * 1e9)", "Default", "CPUs", 1,
	  "CPU time for each second that passed" },
	{ "cs_per_second", PER_SECOND("context\\-switches"), "Default", "cs/sec", 1,
	  "Context switches for each second of CPU time" },
	{ "page_faults_per_second", PER_SECOND("page\\-faults"), "Default", "faults/sec", 1,
	  "Page faults for each second of CPU time" },
	{ "insn_per_cycle", "instructions / cycles", "Default", "instructions", 1,
	  "Instructions for each cycle" },
	{ "branch_miss_rate", "branch\\-misses / branches", "Default;Branches", "%", 100,
	  "Branches that were mispredicted" },
	{ "cache_miss_rate", "cache\\-misses / cache\\-references", "Cache", "%", 100,
	  "Misses in the cache that the kernel chooses, usually the last" },
	{ "l1d_miss_rate", LOAD_MISSES("L1\\-dcache"), "Cache", "%", 100,
	  "Loads that missed the first data cache" },
	{ "l1i_miss_rate", LOAD_MISSES("L1\\-icache"), "Cache", "%", 100,
	  "Fetches that missed the first instruction cache" },
	{ "llc_miss_rate", LOAD_MISSES("LLC"), "Cache", "%", 100,
	  "Loads that reached the last cache and missed it" },
	{ "dtlb_miss_rate", LOAD_MISSES("dTLB"), "TLB", "%", 100,
	  "Loads that missed the data TLB" },
	{ "itlb_miss_rate", LOAD_MISSES("iTLB"), "TLB", "%", 100,
	  "Misses of the instruction TLB, against what the kernel counts as its accesses" },
	/* On x86 the kernel has no true count of the accesses of these two. */
	{ "l1i_mpki", "L1\\-icache\\-load\\-misses / instructions", "Cache", "MPKI", 1000,
	  "Misses of the first instruction cache in 1,000 instructions" },
	{ "itlb_mpki", "iTLB\\-load\\-misses / instructions", "TLB", "MPKI", 1000,
	  "Misses of the instruction TLB in 1,000 instructions" },
	{ 0 }
};

#define SHARE(level, name, formula, what)                                 \
	{                                                                 \
		name, formula, "TopdownL" #level, "%", 100, "Slots " what \
	}
#define RETIRING(prefix, formula) SHARE(1, prefix "retiring", formula, "whose operation retired")
#define BAD_SPECULATION(prefix, formula) \
	SHARE(1, prefix "bad_speculation", formula, "lost to wrong speculation")
#define FRONTEND_BOUND(prefix, formula) \
	SHARE(1, prefix "frontend_bound", formula, "for which the front end had no operation")
#define BACKEND_BOUND(prefix, formula) \
	SHARE(1, prefix "backend_bound", formula, "in which the back end could take no operation")

/* From Ice Lake and Tremont on, the core sorts each slot into one of the four itself. */
#define OF_SLOTS(name)                                                       \
	"topdown\\-" name " / (topdown\\-retiring + topdown\\-bad\\-spec + " \
	"topdown\\-fe\\-bound + topdown\\-be\\-bound)"

static const struct metric intel[] = {
	RETIRING("tma_", OF_SLOTS("retiring")),
	BAD_SPECULATION("tma_", OF_SLOTS("bad\\-spec")),
	FRONTEND_BOUND("tma_", OF_SLOTS("fe\\-bound")),
	BACKEND_BOUND("tma_", OF_SLOTS("be\\-bound")),
	{ 0 },
};

static const struct metric intel_second_level[] = {
	SHARE(2, "tma_heavy_operations", OF_SLOTS("heavy\\-ops"),
	      "of instructions with several operations"),
	SHARE(2, "tma_light_operations", "max(0, tma_retiring - tma_heavy_operations)",
	      "of instructions with one operation"),
	SHARE(2, "tma_branch_mispredicts", OF_SLOTS("br\\-mispredict"),
	      "lost to mispredicted branches"),
	SHARE(2, "tma_machine_clears", "max(0, tma_bad_speculation - tma_branch_mispredicts)",
	      "lost to other flushes"),
	SHARE(2, "tma_fetch_latency", OF_SLOTS("fetch\\-lat"), "lost while nothing was fetched"),
	SHARE(2, "tma_fetch_bandwidth", "max(0, tma_frontend_bound - tma_fetch_latency)",
	      "lost while too little was fetched"),
	SHARE(2, "tma_memory_bound", OF_SLOTS("mem\\-bound"), "lost waiting for memory"),
	SHARE(2, "tma_core_bound", "max(0, tma_backend_bound - tma_memory_bound)",
	      "lost waiting for execution units"),
	{ 0 },
};

/* From Sandy Bridge to Skylake. The scales in sysfs turn cycles into slots. */
static const struct metric older_intel[] = {
	RETIRING("tma_", "topdown\\-slots\\-retired / topdown\\-total\\-slots"),
	BAD_SPECULATION("tma_", "(topdown\\-slots\\-issued - topdown\\-slots\\-retired + "
				"topdown\\-recovery\\-bubbles) / topdown\\-total\\-slots"),
	FRONTEND_BOUND("tma_", "topdown\\-fetch\\-bubbles / topdown\\-total\\-slots"),
	BACKEND_BOUND("tma_", "1 - tma_retiring - tma_bad_speculation - tma_frontend_bound"),
	{ 0 },
};

#define OF_ZEN_SLOTS " / (#slots * ls_not_halted_cyc)"

static const struct metric zen[] = {
	RETIRING("", "ex_ret_ops" OF_ZEN_SLOTS),
	BAD_SPECULATION("", "(de_src_op_disp.all - ex_ret_ops)" OF_ZEN_SLOTS),
	FRONTEND_BOUND("", "de_no_dispatch_per_slot.no_ops_from_frontend" OF_ZEN_SLOTS),
	BACKEND_BOUND("", "de_no_dispatch_per_slot.backend_stalls" OF_ZEN_SLOTS),
	SHARE(1, "smt_contention", "de_no_dispatch_per_slot.smt_contention" OF_ZEN_SLOTS,
	      "that went to the core's other thread"),
	{ 0 },
};

/* Before r0p3, Neoverse N2 counts one stalled slot too many in each cycle. */
#define N2_EXCESS \
	"(cpu_cycles if strcmp_cpuid_str(0x410fd490) ^ strcmp_cpuid_str(0x410fd493) else 0)"
#define OF_ARM_SLOTS " / (#slots * cpu_cycles)"
#define USED_SLOTS "(1 - (stall_slot - " N2_EXCESS ")" OF_ARM_SLOTS ")"

static const struct metric arm[] = {
	RETIRING("", "op_retired / op_spec * " USED_SLOTS),
	BAD_SPECULATION("", "(1 - op_retired / op_spec) * " USED_SLOTS),
	FRONTEND_BOUND("", "(stall_slot_frontend - " N2_EXCESS ")" OF_ARM_SLOTS),
	BACKEND_BOUND("", "stall_slot_backend" OF_ARM_SLOTS),
	{ 0 },
};

const struct metric *builtin_topdown(struct pmus *pmus, const struct processor *processor,
				     bool has_whole_cores, const struct metric **deeper)
{
	struct pmu *pmu = processor->pmu;

	*deeper = NULL;
	if (!pmu)
		return NULL;
	pmu_load_details(pmus, pmu);
	if (pmu_find_event(pmu, "topdown-heavy-ops"))
		*deeper = intel_second_level;
	if (pmu_find_event(pmu, "topdown-be-bound"))
		return intel;
	/* With SMT these count the slots of a whole core. */
	if (pmu_find_event(pmu, "topdown-recovery-bubbles"))
		return has_whole_cores ? older_intel : NULL;
	if (pmu_is_arm(pmu))
		return processor_slots(processor) ? arm : NULL;
	return zen_dispatch_width(processor) ? zen : NULL;
}
