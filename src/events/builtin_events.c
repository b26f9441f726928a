#include "events/builtin_events.h"

#include "base/text.h"
#include "base/wildcard.h"

/* ARMv7 leaves the numbers after this one to each core. */
#define LAST_ARMV7_EVENT 0x1d

/*
 * The common events of the Arm Architecture Reference Manual. A number gives the code of the next
 * name, and the codes count up from there. As text, they take a board's build the least room.
 */
static const char arm_events[] =
	"sw_incr l1i_cache_refill l1i_tlb_refill l1d_cache_refill l1d_cache l1d_tlb_refill "
	"ld_retired st_retired inst_retired exc_taken exc_return cid_write_retired "
	"pc_write_retired br_immed_retired br_return_retired unaligned_ldst_retired "
	"0x10 br_mis_pred cpu_cycles br_pred mem_access l1i_cache l1d_cache_wb l2d_cache "
	"l2d_cache_refill l2d_cache_wb bus_access memory_error inst_spec ttbr_write_retired "
	"bus_cycles 0x1f l1d_cache_allocate "
	"0x20 l2d_cache_allocate br_retired br_mis_pred_retired stall_frontend stall_backend "
	"l1d_tlb l1i_tlb l2i_cache l2i_cache_refill l3d_cache_allocate l3d_cache_refill l3d_cache "
	"l3d_cache_wb l2d_tlb_refill l2i_tlb_refill l2d_tlb "
	"0x30 l2i_tlb remote_access ll_cache ll_cache_miss dtlb_walk itlb_walk ll_cache_rd "
	"ll_cache_miss_rd remote_access_rd l1d_cache_lmiss_rd op_retired op_spec stall "
	"stall_slot_backend stall_slot_frontend stall_slot "
	"0x40 l1d_cache_rd l1d_cache_wr l1d_cache_refill_rd l1d_cache_refill_wr "
	"l1d_cache_refill_inner l1d_cache_refill_outer l1d_cache_wb_victim l1d_cache_wb_clean "
	"l1d_cache_inval 0x4c l1d_tlb_refill_rd l1d_tlb_refill_wr l1d_tlb_rd l1d_tlb_wr "
	"0x50 l2d_cache_rd l2d_cache_wr l2d_cache_refill_rd l2d_cache_refill_wr "
	"0x56 l2d_cache_wb_victim l2d_cache_wb_clean l2d_cache_inval "
	"0x5c l2d_tlb_refill_rd l2d_tlb_refill_wr l2d_tlb_rd l2d_tlb_wr "
	"0x60 bus_access_rd bus_access_wr bus_access_shared bus_access_not_shared "
	"bus_access_normal bus_access_periph mem_access_rd mem_access_wr unaligned_ld_spec "
	"unaligned_st_spec unaligned_ldst_spec "
	"0x6c ldrex_spec strex_pass_spec strex_fail_spec strex_spec "
	"0x70 ld_spec st_spec ldst_spec dp_spec ase_spec vfp_spec pc_write_spec crypto_spec "
	"br_immed_spec br_return_spec br_indirect_spec 0x7c isb_spec dsb_spec dmb_spec "
	"0x81 exc_undef exc_svc exc_pabort exc_dabort 0x86 exc_irq exc_fiq exc_smc "
	"0x8a exc_hvc exc_trap_pabort exc_trap_dabort exc_trap_other exc_trap_irq exc_trap_fiq "
	"0x90 rc_ld_spec rc_st_spec "
	"0xa0 l3d_cache_rd l3d_cache_wr l3d_cache_refill_rd l3d_cache_refill_wr "
	"0xa6 l3d_cache_wb_victim l3d_cache_wb_clean l3d_cache_inval "
	"0x4004 cnt_cycles stall_backend_mem l1i_cache_lmiss "
	"0x4009 l2d_cache_lmiss_rd l2i_cache_lmiss l3d_cache_lmiss_rd "
	"0x4020 ldst_align_lat ld_align_lat st_align_lat";

/* Whole configs: the unit mask is in bits 8 to 15, and an event's ninth bit in bit 32. */
static const char zen_events[] = "0x76 ls_not_halted_cyc 0xc1 ex_ret_ops 0x7aa de_src_op_disp.all "
				 "0x1000001a0 de_no_dispatch_per_slot.no_ops_from_frontend "
				 "0x100001ea0 de_no_dispatch_per_slot.backend_stalls "
				 "0x1000060a0 de_no_dispatch_per_slot.smt_contention";

static void add_events(struct processor *processor, const char *text, const char *term, u64 last,
		       struct arena *arena)
{
	AUTO_FREE string_list words = { 0 };
	u64 code = 0;

	text_split(text, ' ', arena, &words);
	vec_for_each(word, &words) {
		if (starts_with(*word, "0x") && text_to_u64(*word, &code))
			continue;
		if (code > last)
			break;
		vec_push(&processor->events,
			 (struct vendor_event){ *word,
						arena_printf(arena, "%s=0x%" PRIx64, term, code++),
						.scale = 1 });
	}
}

unsigned zen_dispatch_width(const struct processor *processor)
{
	if (!processor->pmu || strcmp(processor->pmu->name, "cpu"))
		return 0;
	if (wildcard_matches("AuthenticAMD-25-[167A]?-*", processor->id))
		return 6;
	if (wildcard_matches("AuthenticAMD-26-?-*", processor->id) ||
	    wildcard_matches("AuthenticAMD-26-[12467]?-*", processor->id))
		return 8;
	return 0;
}

void builtin_events_add(struct processor *processor, struct arena *arena)
{
	const struct pmu *pmu = processor->pmu;
	u64 midr;

	if (pmu ? pmu_is_arm(pmu) : processor_midr(processor, &midr))
		add_events(processor, arm_events, "event",
			   pmu && starts_with(pmu->name, "armv7_") ? LAST_ARMV7_EVENT : UINT64_MAX,
			   arena);
	else if (zen_dispatch_width(processor))
		add_events(processor, zen_events, "config", UINT64_MAX, arena);
}
