/* Asks each source of unwinding knowledge in turn about one address. */
#include "unwind/rule.h"

#include "base/text.h"
#include "unwind/repair.h"
#include "unwind/trace.h"

/* How far back a prologue is sought in code without symbols. */
#define LONGEST_NAMELESS_FUNCTION (8 * KIB)
/* Start-up code without unwind tables is shorter than this. */
#define ENTRY_CODE_SIZE 256
/* C libraries load the number of a system call at most this far ahead of it. */
#define SYSTEM_CALL_SETUP_SIZE 64

struct compilation {
	const struct unwind_abi *abi;
	const struct code_site *site;
	struct unwind_tables *tables;
	struct code_position at;
	u64 lookup_address; /* within the call, for a return address */
	struct frame_rule *rule;
	struct cfi_row row;
};

static void end_stack(struct frame_rule *rule, enum stack_end end)
{
	rule->method = STEP_NONE;
	rule->end = (u8)end;
}

/* Whether `pattern` starts `back` bytes before the address. */
static bool matches(const struct code_position *at, const struct code_pattern *pattern, size_t back)
{
	if (back > at->behind || pattern->size > at->code.size + back)
		return false;

	const u8 *start = at->code.data - back;

	return *start == (u8)pattern->bytes[0] && !memcmp(start, pattern->bytes, pattern->size);
}

enum pattern_place {
	STARTING_HERE,
	ENDING_HERE
};

static bool matches_any(const struct code_position *at, const struct code_pattern *patterns,
			enum pattern_place place)
{
	for (; patterns && patterns->size; patterns++) {
		if (matches(at, patterns, place == ENDING_HERE ? patterns->size : 0))
			return true;
	}
	return false;
}

static bool fits_fast_offset(s64 offset)
{
	return offset >= INT16_MIN && offset <= INT16_MAX;
}

static struct fast_rule fast_rule_of(const struct unwind_abi *abi, const struct frame_rule *rule)
{
	struct register_rule return_rule = frame_rule_get(rule, rule->return_register);
	struct register_rule frame_rule = frame_rule_get(rule, abi->frame_pointer);
	bool saves_frame_pointer = frame_rule.kind != RULE_SAME;
	s64 distance = (s64)rule->cfa.offset - abi->cfa_bias;
	s64 return_offset = (s64)return_rule.offset + abi->cfa_bias;
	s64 frame_offset =
		saves_frame_pointer ? (s64)frame_rule.offset + abi->cfa_bias : return_offset;

	if (rule->is_signal_frame || rule->is_deduced || rule->switches_stack ||
	    rule->cfa.kind != RULE_REGISTER ||
	    (rule->cfa.base != abi->stack_pointer && rule->cfa.base != abi->frame_pointer) ||
	    rule->described & BIT(abi->stack_pointer) || return_rule.kind != RULE_AT_CFA ||
	    (saves_frame_pointer &&
	     (frame_rule.kind != RULE_AT_CFA || frame_offset == return_offset)) ||
	    (u64)distance >= BIT(FAST_DISTANCE_BITS) || !fits_fast_offset(return_offset) ||
	    !fits_fast_offset(frame_offset))
		return (struct fast_rule){ 0 };
	return (struct fast_rule){
		.distance = (u32)distance,
		.base = rule->cfa.base == abi->stack_pointer ? FAST_FROM_STACK_POINTER
							     : FAST_FROM_FRAME_POINTER,
		.return_offset = (s16)return_offset,
		.frame_pointer_offset = (s16)frame_offset,
	};
}

/* Tables without the notion of a CFA give slots relative to its base register. */
static struct register_rule relative_to_cfa(struct register_rule rule, struct register_rule cfa)
{
	if (rule.kind != RULE_AT_REGISTER || cfa.kind != RULE_REGISTER || rule.base != cfa.base)
		return rule;
	return (struct register_rule){ .kind = RULE_AT_CFA, .offset = rule.offset - cfa.offset };
}

bool frame_rule_saves_record(const struct unwind_abi *abi, const struct frame_rule *rule)
{
	const struct frame_record *record = abi->frame_record;
	struct register_rule link = frame_rule_get(rule, abi->frame_pointer);
	struct register_rule returns = frame_rule_get(rule, rule->return_register);

	/* A function that realigns its stack makes the record from a copy of its return address. */
	return link.kind == RULE_AT_EXPRESSION ||
	       (link.kind == RULE_AT_CFA && returns.kind == RULE_AT_CFA &&
		(s64)returns.offset - link.offset == record->return_offset - record->link_offset);
}

/* Where a record ends its frame, compilers count the CFA from it as soon as it is made. */
static bool has_frame_record(const struct unwind_abi *abi, const struct frame_rule *rule)
{
	return abi->frame_record && !rule->is_signal_frame && frame_rule_saves_record(abi, rule) &&
	       !(abi->frame_record->ends_frame && rule->cfa.kind == RULE_REGISTER &&
		 rule->cfa.base == abi->stack_pointer);
}

static void use_row(struct compilation *work)
{
	const struct cfi_row *row = &work->row;
	struct frame_rule *rule = work->rule;
	struct register_rule *saved = rule->saved;

	if (cfi_row_get(row, row->return_register).kind == RULE_UNDEFINED) {
		end_stack(rule, STACK_ROOT_REACHED);
		return;
	}
	rule->method = STEP_REGISTER_RULES;
	rule->cfa = row->cfa;
	rule->return_register = row->return_register;
	rule->is_signal_frame = row->is_signal_frame;
	if (rule->is_signal_frame)
		rule->calls = ANY_CALL;
	rule->described = row->described;
	/* s390x saves its stack pointer, often out of our reach, but the CFA gives the same. */
	if (work->abi->cfa_bias && !row->is_signal_frame)
		rule->described &= ~BIT(work->abi->stack_pointer);
	for (u64 left = rule->described; left; left &= left - 1)
		*saved++ = relative_to_cfa(row->registers[__builtin_ctzll(left)], row->cfa);
	rule->fast = fast_rule_of(work->abi, rule);
	rule->has_frame_record = has_frame_record(work->abi, rule);
}

static void use_signal_context(struct frame_rule *rule, u8 popped)
{
	rule->method = STEP_SIGNAL_CONTEXT;
	rule->is_signal_frame = true;
	rule->calls = ANY_CALL;
	rule->popped = popped;
}

static bool starts_function(struct compilation *work)
{
	struct function_range function;

	return tables_cfi_row(work->tables, CFI_EH_FRAME, work->abi, work->at.address, &work->row,
			      &function) &&
	       function.start == work->at.address;
}

/* This comes before CFI, which on several targets describes a trampoline as a plain function. */
static bool try_signal_trampoline(struct compilation *work)
{
	struct frame_rule *rule = work->rule;

	for (const struct code_pattern *code = work->abi->signal_trampolines; code && code->size;
	     code++) {
		/* A sample taken during the system call has the address just past the end. */
		size_t furthest = work->site->is_return ? 0 : code->size;

		for (size_t back = 0; back <= furthest; back++) {
			if (!matches(&work->at, code, back) ||
			    (back == code->size && starts_function(work)))
				continue;
			if (!rule->is_signal_frame)
				use_signal_context(rule, back ? code->popped : 0);
			*(back ? &rule->signal_layout_before : &rule->signal_layout) = code->layout;
		}
	}
	return rule->is_signal_frame;
}

/* A library's entry address may be that of any function, so there it takes more evidence. */
static bool is_entry_function(const struct compilation *work, struct function_range function)
{
	const struct cfi_row *row = &work->row;
	u64 entry = work->tables->entry;
	bool keeps_no_return =
		work->site->is_return && !(row->described & BIT(row->return_register));

	return entry >= function.start && entry < function.end &&
	       (work->tables->is_program || keeps_no_return);
}

static void describe_frame_size(struct compilation *work, struct function_range function)
{
	struct frame_rule *rule = work->rule;

	if (!work->abi->frame_size || !work->site->is_return || rule->cfa.kind != RULE_REGISTER ||
	    rule->cfa.base != work->abi->frame_pointer ||
	    frame_rule_get(rule, rule->return_register).kind != RULE_AT_CFA)
		return;

	struct bytes code = tables_code(work->tables, function.start).code;

	code.size = (size_t)MIN(code.size, function.end - function.start);
	rule->frame_size = (u8)work->abi->frame_size(code);
	rule->offset_in_function = (u32)(work->at.address - function.start);
}

/* A function that never returns need not save the link register, and its CFI does not say so. */
static bool may_have_lost_return(const struct compilation *work, enum cfi_kind kind,
				 struct function_range function)
{
	if (work->site->is_return || work->at.address == function.start ||
	    cfi_row_get(&work->row, work->row.return_register).kind != RULE_SAME)
		return false;

	u64 call = trace_unprepared_call(work->tables, work->site->arch, work->at.thumb, function);
	struct cfi_row row;

	return call && tables_cfi_row(work->tables, kind, work->abi, call, &row, &function) &&
	       cfi_row_get(&row, row.return_register).kind == RULE_SAME;
}

/* Go's DWARF does not mention the frame pointer, which every function with a frame sets up. */
static bool is_older_go_frame(const struct compilation *work)
{
	const struct arch *arch = work->site->arch;
	bool call_pushes = work->abi->link_register == NO_REGISTER;

	return work->tables->go.goes_by_names && arch->has_go_frame_pointers &&
	       work->rule->method == STEP_REGISTER_RULES &&
	       work->rule->cfa.offset > (call_pushes ? arch->word_size : 0) &&
	       !(work->rule->described & BIT(work->abi->frame_pointer));
}

static bool try_cfi(struct compilation *work, enum cfi_kind kind)
{
	struct function_range function;

	if (!tables_cfi_row(work->tables, kind, work->abi, work->lookup_address, &work->row,
			    &function))
		return false;
	if (is_entry_function(work, function)) {
		work->rule->is_entry = true;
		end_stack(work->rule, STACK_ROOT_REACHED);
		return true;
	}
	if (may_have_lost_return(work, kind, function)) {
		work->rule->lost_return = true;
		end_stack(work->rule, STACK_NO_RULE);
		return true;
	}
	work->rule->is_deduced = repair_row(work->site, &work->at, function, &work->row);
	use_row(work);
	work->rule->has_frame_record |= kind == CFI_DEBUG_FRAME && is_older_go_frame(work);
	describe_frame_size(work, function);
	return true;
}

/* A function that switches stacks still gets its rule, which tells whether it has a frame. */
static bool try_go(struct compilation *work)
{
	struct unwind_tables *tables = work->tables;
	const struct code_site *site = work->site;
	enum go_role role = go_role_at(&tables->go, &tables->bounds, tables->binary,
				       work->lookup_address, site->is_return);
	enum go_frame frame = go_frame_at(&tables->go.table, site->arch, work->lookup_address,
					  site->is_return, &work->row);

	work->rule->switches_stack = role == GO_SWITCHES_STACK;
	if (role == GO_ROOT || frame == GO_FRAME_UNKNOWN) {
		end_stack(work->rule, role == GO_ROOT ? STACK_ROOT_REACHED : STACK_NO_RULE);
		return true;
	}
	if (frame == GO_FRAME_ABSENT)
		return false;
	use_row(work);
	work->rule->has_frame_record = frame == GO_FRAME_WITH_RECORD;
	return true;
}

static bool try_stub(struct compilation *work)
{
	const struct elf_section *section = tables_stub_section(work->tables, work->at.address);
	const struct unwind_abi *abi = work->abi;
	struct cfi_row *row = &work->row;
	struct stub_frame frame = { 0 };

	if (!section || work->site->is_return)
		return false;

	struct bytes stubs = tables_code(work->tables, section->address).code;
	u64 offset = work->at.address - section->address;
	u8 word_size = work->site->arch->word_size;
	bool pushed_by_call = abi->link_register == NO_REGISTER;

	if (section == work->tables->stub_sections[0] && abi->plt_frame && offset < stubs.size)
		frame = abi->plt_frame(stubs, (size_t)offset);
	*row = (struct cfi_row){
		.cfa = { .kind = RULE_REGISTER,
			 .base = abi->stack_pointer,
			 .offset = (frame.words + pushed_by_call) * word_size + abi->cfa_bias },
		.return_register = pushed_by_call ? abi->program_counter : abi->link_register,
	};
	if (pushed_by_call || frame.holds_return_address)
		cfi_row_set(row, row->return_register,
			    (struct register_rule){ .kind = RULE_AT_CFA, .offset = -word_size });
	work->rule->is_deduced = true;
	use_row(work);
	return true;
}

static bool try_exidx_at_call(struct compilation *work)
{
	if (!work->site->is_return ||
	    !tables_exidx_row(work->tables, work->lookup_address, &work->row))
		return false;
	use_row(work);
	return true;
}

/* EXIDX is also right in code that moves no stack pointer, or in a function without a frame. */
static bool exidx_holds(struct compilation *work, enum trace_result trace)
{
	const struct cfi_row *row = &work->row;

	return tables_exidx_row(work->tables, work->lookup_address, &work->row) &&
	       (trace == TRACE_ENDLESS ||
		(!row->described && row->cfa.base == work->abi->stack_pointer && !row->cfa.offset));
}

static bool try_tracing(struct compilation *work)
{
	if (work->site->is_return && work->abi->back_chain_return_offset)
		return false;

	enum trace_result trace = trace_function(work->tables, work->site->arch, &work->at,
						 work->site->is_return, &work->row);

	if (trace != TRACE_FOUND && !exidx_holds(work, trace))
		return false;
	work->rule->is_deduced = true;
	use_row(work);
	return true;
}

static bool try_thread_exit(struct compilation *work)
{
	const struct unwind_abi *abi = work->abi;

	if (!work->site->is_return ||
	    !(abi->ends_thread ? abi->ends_thread(&work->at)
			       : matches_any(&work->at, abi->thread_exits, STARTING_HERE)))
		return false;
	end_stack(work->rule, STACK_ROOT_REACHED);
	return true;
}

static bool try_entry_code(struct compilation *work)
{
	u64 entry = work->tables->entry;

	if (!entry || work->lookup_address - entry >= ENTRY_CODE_SIZE)
		return false;

	const struct function_bounds *function =
		bounds_at(&work->tables->bounds, work->tables->binary, work->lookup_address);

	if (function && function->start > entry)
		return false;
	work->rule->is_entry = true;
	end_stack(work->rule, STACK_ROOT_REACHED);
	return true;
}

static bool holds_any(struct bytes code, const struct code_pattern *patterns)
{
	for (; code.size && patterns && patterns->size; patterns++)
		if (memmem(code.data, code.size, patterns->bytes, patterns->size))
			return true;
	return false;
}

/* V8's builtins are such code: they have no tables, and return by ways that cannot be traced. */
static bool try_record_prologue(struct compilation *work)
{
	const u64 address = work->at.address;
	const struct function_bounds *function =
		bounds_at(&work->tables->bounds, work->tables->binary, work->lookup_address);
	u64 length = function ? address - function->start : MIN(address, LONGEST_NAMELESS_FUNCTION);
	struct bytes code = tables_code(work->tables, address - length).code;

	/* The segment may start later than that. */
	while (code.size < length)
		code = tables_code(work->tables, address - (length /= 2)).code;
	if (!holds_any((struct bytes){ code.data, (size_t)length }, work->abi->record_prologues))
		return false;
	work->rule->method = STEP_FRAME_RECORD;
	work->rule->end = STACK_NO_RULE;
	work->rule->has_frame_record = function && work->site->is_return;
	work->rule->may_lack_record = !work->rule->has_frame_record;
	return true;
}

/* A function that has made a call has a frame, so the chain is sure to hold its caller. */
static void use_back_chain_or_end(const struct code_site *site, struct frame_rule *rule,
				  enum stack_end end)
{
	if (site->is_return && site->arch->abi->back_chain_return_offset)
		rule->method = STEP_BACK_CHAIN;
	else
		end_stack(rule, end);
}

/* A sample does not say which instruction set it interrupted. */
static bool is_thumb_at_leaf(const struct compilation *work)
{
	const struct function_bounds *function =
		bounds_at(&work->tables->bounds, work->tables->binary, work->at.address);

	return function ? function->is_thumb : work->abi->looks_like_thumb(&work->at);
}

static bool loads_clone_number(const struct compilation *work)
{
	for (u64 back = 1; back <= SYSTEM_CALL_SETUP_SIZE; back++) {
		struct code_position at = tables_code(work->tables, work->at.address - back);

		if (matches_any(&at, work->abi->clone_numbers, STARTING_HERE))
			return true;
		if (matches_any(&at, work->abi->system_calls, ENDING_HERE))
			break;
	}
	return false;
}

static void look_at_code(struct compilation *work)
{
	const struct code_site *site = work->site;

	work->at.thumb = site->is_return || !work->abi->looks_like_thumb ? site->thumb
									 : is_thumb_at_leaf(work);
	if (site->is_return && work->at.behind) {
		const u8 *window = work->at.code.data - CALL_WINDOW;

		work->rule->calls = (u8)work->abi->calls_before(window, site->thumb,
								work->tables->elf->big_endian);
		if (work->abi->callee_distance)
			work->rule->callee_distance = work->abi->callee_distance(window);
	}
	work->rule->may_follow_clone =
		!site->is_return && matches_any(&work->at, work->abi->system_calls, ENDING_HERE) &&
		(!work->abi->clone_numbers || loads_clone_number(work));
}

/*
 * The chain of sources, best first. Each gives false, or else fills in the rule: a way to the
 * caller, or the reason why there is none. Where the walk is stuck all the same, pointer_chain.h
 * takes over, as `has_frame_record` and `switches_stack` allow.
 */
static void compile_from_files(const struct code_site *site, u64 address, struct frame_rule *rule)
{
	struct compilation work; /* its row is too large to clear for each address */

	work.abi = site->arch->abi;
	work.site = site;
	work.tables = site->tables;
	work.at = tables_code(site->tables, address);
	work.lookup_address = address - site->is_return;
	work.rule = rule;
	look_at_code(&work);
	if (try_signal_trampoline(&work) || try_go(&work) || try_cfi(&work, CFI_EH_FRAME) ||
	    try_stub(&work) || try_thread_exit(&work) || try_cfi(&work, CFI_DEBUG_FRAME) ||
	    try_exidx_at_call(&work) || try_tracing(&work) || try_entry_code(&work) ||
	    try_record_prologue(&work))
		return;
	use_back_chain_or_end(site, rule,
			      site->tables->binary->image ? STACK_NO_RULE : STACK_FILE_MISSING);
}

/*
 * ARM's signal page holds nothing but trampolines. The vdso calls nothing outside itself, and no
 * stack gets past a frame in one that is missing, so what returns to it is a signal handler.
 */
static bool is_unseen_trampoline(const struct code_site *site)
{
	const struct unwind_abi *abi = site->arch->abi;

	/* Where only the trampoline tells the layout, it has to be seen. */
	return abi->signal_layouts && !abi->signal_trampolines->layout &&
	       (!strcmp(site->mapping_name, "[sigpage]") ||
		(site->is_return && starts_with(site->mapping_name, "[vdso")));
}

static bool try_generated_rules(const struct code_site *site, struct frame_rule *rule)
{
	struct compilation work = { site->arch->abi, site, .rule = rule };
	struct cfi_table table = { .section = { site->generated.eh_frame, site->generated.address,
						.big_endian = site->generated.big_endian,
						.address_size = site->arch->word_size } };
	const u64 address = site->file_offset - site->is_return;
	struct fde fde;

	error_free(cfi_index_by_scanning(&table));

	bool is_found = cfi_find(&table, address, &fde) == CFI_FOUND &&
			cfi_row_at(&fde, work.abi, address, &work.row);

	vec_free(&table.index);
	if (!is_found)
		return false;
	/* These tables are written by hand, and describe a few layouts of the code at best. */
	rule->is_deduced = true;
	use_row(&work);
	return true;
}

static void compile_without_files(const struct code_site *site, struct frame_rule *rule)
{
	if (is_unseen_trampoline(site)) {
		use_signal_context(rule, 0);
	} else if (site->tables || starts_with(site->mapping_name, "[vdso")) {
		use_back_chain_or_end(site, rule, STACK_FILE_MISSING);
	} else {
		rule->is_generated = true;
		if (site->generated.eh_frame.size && try_generated_rules(site, rule))
			return;
		rule->has_frame_record = site->arch->abi->frame_record;
		if (rule->has_frame_record)
			rule->method = STEP_FRAME_RECORD;
		else
			use_back_chain_or_end(site, rule, STACK_NO_RULE);
	}
}

void frame_rule_compile(const struct code_site *site, union frame_rule_room *room)
{
	struct frame_rule *rule = &room->rule;
	u64 address;

	memset(rule, 0, sizeof(*rule));
	rule->calls = ANY_CALL;
	if (!site->tables || !site->tables->elf)
		compile_without_files(site, rule);
	/* A return address can lie just past the end of its segment. */
	else if (site->tables->elf->machine == site->arch->elf_machine &&
		 binary_address(site->tables->binary, site->file_offset - site->is_return,
				&address))
		compile_from_files(site, address + site->is_return, rule);
	else
		end_stack(rule, STACK_NO_RULE);
}
