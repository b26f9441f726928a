#include "events/generic_events.h"

#include "events/event_names.h"
#include "events/event_terms.h"

/* What drivers call these in sysfs, with the best first. Arm's are its architectural events. */
static const struct equivalent {
	const char *generic, *own;
} equivalents[] = {
	{ "cycles", "cpu_cycles" },
	{ "cycles", "cycles" },
	{ "instructions", "inst_retired" },
	{ "instructions", "instructions" },
	{ "cache-references", "l1d_cache" },
	{ "cache-misses", "l1d_cache_refill" },
	{ "branches", "br_retired" },
	{ "branches", "pc_write_retired" },
	{ "branch-misses", "br_mis_pred" },
	{ "bus-cycles", "bus_cycles" },
	{ "stalled-cycles-frontend", "stall_frontend" },
	{ "stalled-cycles-backend", "stall_backend" },
	{ "L1-dcache-loads", "l1d_cache" },
	{ "L1-dcache-load-misses", "l1d_cache_refill" },
	{ "L1-icache-loads", "l1i_cache" },
	{ "L1-icache-load-misses", "l1i_cache_refill" },
	{ "LLC-loads", "ll_cache_rd" },
	{ "LLC-load-misses", "ll_cache_miss_rd" },
	{ "dTLB-loads", "l1d_tlb" },
	{ "dTLB-load-misses", "l1d_tlb_refill" },
	{ "iTLB-loads", "l1i_tlb" },
	{ "iTLB-load-misses", "l1i_tlb_refill" },
	{ "branch-loads", "br_pred" },
	{ "branch-load-misses", "br_mis_pred" },
};

bool event_is_generic(const struct selected_event *event, const char *name)
{
	struct event_attr wanted = { 0 }, own = event->attr;

	if (event->generic_name)
		event_by_name(event->generic_name, &own);
	return event_by_name(name, &wanted) && wanted.type == own.type &&
	       wanted.config == own.config;
}

bool event_drop_extended_type(struct selected_event *event, bool is_opened_per_cpu)
{
	struct event_attr *attr = &event->attr;

	if (!event->pmu || !attr_is_generic(attr) || !(attr->config >> EXTENDED_TYPE_SHIFT))
		return false;
	/* The CPU then tells which PMU is meant. */
	if (is_opened_per_cpu) {
		attr->config = (u32)attr->config;
		return true;
	}
	array_for_each(pair, equivalents, ARRAY_SIZE(equivalents)) {
		if (!event_is_generic(event, pair->generic) ||
		    !pmu_find_event(event->pmu, pair->own))
			continue;

		CLEANUP(arena_free) struct arena arena = { 0 };
		struct selected_event own = { .pmu = event->pmu };

		error_free(event_apply_terms(&own, pair->own, &arena));
		attr->type = event->pmu->type;
		attr->config = own.attr.config;
		return true;
	}
	return false;
}
