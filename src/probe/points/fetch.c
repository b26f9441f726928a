#include "probe/points/fetch.h"
#include "probe/machine_code.h"

#include <ctype.h>

#include "probe/symbols.h"
#include "unwind/tables.h"

#define STACK_DEPTH 4
/* A variable refers to its frame base, and that to the CFA. */
#define DEEPEST_REFERENCE 3

/* Runs a DWARF expression on fetches in place of numbers. */
struct machine {
	struct probe_target *target;
	const struct probe_site *site;
	const struct unit *unit;
	unsigned nesting;
	struct cursor code;
	struct fetch stack[STACK_DEPTH];
	unsigned depth;
	bool is_value;
};

static struct error *evaluate(const struct machine *outer, struct bytes expression,
			      struct fetch *fetch);

void fetch_load(struct fetch *fetch)
{
	if (!fetch->is_address)
		return;
	if (fetch->load_count < MOST_LOADS)
		fetch->offsets[fetch->load_count] = fetch->addend;
	fetch->load_count += fetch->load_count <= MOST_LOADS;
	fetch->addend = 0;
	fetch->is_address = false;
}

static struct error *too_involved(void)
{
	return error_new("it is computed from other values here, which the kernel cannot do");
}

static struct error *push(struct machine *machine, struct fetch fetch)
{
	if (machine->depth == STACK_DEPTH)
		return too_involved();
	fetch.is_address = false;
	machine->stack[machine->depth++] = fetch;
	return NULL;
}

static struct error *push_constant(struct machine *machine, enum fetch_base base, u64 value)
{
	return push(machine, (struct fetch){ base, .addend = (s64)value });
}

static struct error *push_register(struct machine *machine, u64 number, s64 addend)
{
	CLEANUP(buffer_free) struct buffer name = { 0 };
	u8 index = abi_register(machine->target->arch->abi, number);

	if (!register_write(machine->target->arch, index, &name))
		return error_new("it is in a floating-point or vector register, which the kernel "
				 "cannot read");
	return push(machine, (struct fetch){ FROM_REGISTER, index, .addend = addend });
}

static struct error *push_result(struct machine *machine, struct bytes expression, s64 addend)
{
	struct fetch fetch;

	TRY(evaluate(machine, expression, &fetch));
	fetch_add(&fetch, addend);
	return push(machine, fetch);
}

static struct error *push_frame_address(struct machine *machine)
{
	struct unwind_tables *tables = probe_target_unwind_tables(machine->target);
	const struct unwind_abi *abi = machine->target->arch->abi;
	u64 address = machine->site->address;
	struct function_range range;
	struct cfi_row row;

	/* Nothing relocates a module's .eh_frame. */
	if (!tables_cfi_row(tables, CFI_DEBUG_FRAME, abi, address, &row, &range) &&
	    (machine->target->kind == TARGET_MODULE ||
	     !tables_cfi_row(tables, CFI_EH_FRAME, abi, address, &row, &range)))
		return error_new(
			"it is on the stack, and no call frame information covers this address");
	if (row.cfa.kind == RULE_EXPRESSION)
		return push_result(
			machine, (struct bytes){ row.cfa.expression, row.cfa.expression_size }, 0);

	struct fetch fetch = { FROM_REGISTER, row.cfa.base, .addend = row.cfa.offset,
			       .is_address = row.cfa.kind == RULE_AT_REGISTER };

	fetch_load(&fetch);
	return row.cfa.kind == RULE_REGISTER || row.cfa.kind == RULE_AT_REGISTER
		       ? push(machine, fetch)
		       : too_involved();
}

static struct error *push_frame_base(struct machine *machine, s64 addend)
{
	struct attribute base =
		entry_own_attribute(entry_function(machine->site->scope), DW_AT_frame_base);

	return push_result(machine, location_at(base, machine->site->address, UNKNOWN_VIEW),
			   addend);
}

static struct error *add_to_top(struct machine *machine, s64 addend)
{
	if (!machine->depth)
		return too_involved();
	fetch_add(&machine->stack[machine->depth - 1], addend);
	return NULL;
}

static struct error *combine(struct machine *machine, bool subtracts)
{
	const struct fetch *right = machine->depth ? &machine->stack[--machine->depth] : NULL;

	if (!right || right->base != FROM_CONSTANT || right->load_count)
		return too_involved();
	return add_to_top(machine, subtracts ? (s64)(0 - (u64)right->addend) : right->addend);
}

static struct error *dereference(struct machine *machine)
{
	if (!machine->depth)
		return too_involved();
	machine->stack[machine->depth - 1].is_address = true;
	fetch_load(&machine->stack[machine->depth - 1]);
	return NULL;
}

/* The operations come in pairs, unsigned and signed, for 1, 2, 4 and 8 bytes. */
static u64 read_sized_constant(struct cursor *code, u8 operation)
{
	unsigned size = 1U << (operation - DW_OP_const1u) / 2, shift = 64 - 8 * size;
	u64 value = cursor_uint(code, size);

	return operation & 1 ? (u64)((s64)(value << shift) >> shift) : value;
}

static struct error *run_operation(struct machine *machine, u8 operation)
{
	struct cursor *code = &machine->code;
	u64 number;

	switch (operation) {
	case DW_OP_addr:
		return push_constant(machine, FROM_FILE,
				     cursor_uint(code, machine->unit->encoding.address_size));
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
		return push_constant(machine, FROM_FILE,
				     unit_indexed_address(machine->unit, cursor_uleb(code)));
	case DW_OP_lit0 ... DW_OP_lit31:
		return push_constant(machine, FROM_CONSTANT, operation - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_const8s:
		return push_constant(machine, FROM_CONSTANT, read_sized_constant(code, operation));
	case DW_OP_constu:
	case DW_OP_consts:
		return push_constant(machine, FROM_CONSTANT,
				     cursor_leb128(code, operation == DW_OP_consts));
	case DW_OP_reg0 ... DW_OP_reg31:
	case DW_OP_regx:
		machine->is_value = true;
		return push_register(machine,
				     operation == DW_OP_regx ? cursor_uleb(code)
							     : operation - (u64)DW_OP_reg0,
				     0);
	case DW_OP_breg0 ... DW_OP_breg31:
	case DW_OP_bregx:
		number =
			operation == DW_OP_bregx ? cursor_uleb(code) : operation - (u64)DW_OP_breg0;
		return push_register(machine, number, cursor_sleb(code));
	case DW_OP_fbreg:
		return push_frame_base(machine, cursor_sleb(code));
	case DW_OP_call_frame_cfa:
		return push_frame_address(machine);
	case DW_OP_plus_uconst:
		return add_to_top(machine, (s64)cursor_uleb(code));
	case DW_OP_plus:
	case DW_OP_minus:
		return combine(machine, operation == DW_OP_minus);
	case DW_OP_deref:
		return dereference(machine);
	case DW_OP_stack_value:
		machine->is_value = true;
		return NULL;
	case DW_OP_GNU_uninit:
		return NULL;
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		if (!machine->site->is_entry)
			return error_new(
				"its value has been overwritten here; probe the function's entry");
		return push_result(machine, cursor_bytes(code, cursor_uleb(code)), 0);
	case DW_OP_form_tls_address:
	case DW_OP_GNU_push_tls_address:
		return error_new("it is thread-local, which the kernel cannot follow");
	default:
		return too_involved();
	}
}

/* Runs up to the end or the next DW_OP_piece, and leaves the stack empty. */
static struct error *run_piece(struct machine *machine, struct fetch *fetch)
{
	while (cursor_left(&machine->code) && *machine->code.at != DW_OP_piece)
		TRY(run_operation(machine, cursor_u8(&machine->code)));
	if (machine->code.failed || machine->depth > 1)
		return error_new("its location in the debug information is malformed");
	if (!machine->depth)
		return error_new("it is optimized out here");
	*fetch = machine->stack[--machine->depth];
	fetch->is_address = !machine->is_value;
	machine->is_value = false;
	return NULL;
}

static struct error *evaluate(const struct machine *outer, struct bytes expression,
			      struct fetch *fetch)
{
	struct machine machine = { outer->target, outer->site, outer->unit, outer->nesting + 1,
				   cursor_over(expression, outer->code.big_endian) };

	return machine.nesting > DEEPEST_REFERENCE ? too_involved() : run_piece(&machine, fetch);
}

/* Leaves `part` as what it is of the piece that holds it. */
static struct error *find_piece(struct machine *machine, struct part *part, struct fetch *fetch)
{
	for (bool is_first = true;; is_first = false) {
		bool is_empty = cursor_left(&machine->code) && *machine->code.at == DW_OP_piece;

		if (!is_empty)
			TRY(run_piece(machine, fetch));
		if (is_first && !cursor_left(&machine->code))
			return NULL;
		cursor_u8(&machine->code);

		u64 size = cursor_uleb(&machine->code);

		if (part->offset >= size) {
			part->offset -= size;
			continue;
		}
		if (part->size > size - part->offset)
			return error_new("it is split over several places here, which the kernel "
					 "cannot join");
		part->is_whole = part->size == size;
		return is_empty ? error_new("it is optimized out here") : NULL;
	}
}

struct error *fetch_from_expression(struct probe_target *target, const struct probe_site *site,
				    const struct unit *unit, struct bytes expression,
				    struct part part, struct fetch *fetch)
{
	struct machine machine = { target, site, unit, 1,
				   cursor_over(expression, target->elf->big_endian) };

	TRY(find_piece(&machine, &part, fetch));
	if (!fetch->is_address && !part.is_whole)
		return error_new("it shares a register with other members here");
	fetch_add(fetch, (s64)part.offset);
	if (site->is_entry && fetch->is_address && fetch->base == FROM_REGISTER &&
	    !fetch->load_count && fetch->register_index == target->arch->abi->stack_pointer &&
	    fetch->addend < 0)
		return error_new(
			"it has not been stored in the function's frame yet; probe a later line");
	return NULL;
}

bool register_write(const struct arch *arch, u8 index, struct buffer *out)
{
	bool is_special = (u8)(index - arch->probe_registers.first) < arch->probe_registers.count;
	const char *prefix = is_special ? arch->probe_registers.prefix : "%";

	if (index >= arch->register_count || !arch->register_names[index] || !prefix)
		return false;
	buffer_string(out, prefix);
	for (const char *at = (arch->probe_register_names ?: arch->register_names)[index];
	     *prefix != '$' && *at; at++)
		buffer_char(out, (char)tolower((u8)*at));
	return true;
}

/*
 * The kernel's own way to a program's data, @+OFFSET, adds the offset twice in many kernels (in
 * Debian's 6.1.0-50, for one). The program counter leads there in all of them.
 */
static struct error *make_position_independent(struct probe_target *target,
					       const struct probe_site *site, struct fetch *fetch)
{
	if (target->arch->lacks_probed_program_counter)
		return error_new("on %s the kernel cannot reliably find the global variables of "
				 "position-independent code; link the program with -no-pie",
				 target->arch->name);
	fetch->base = FROM_REGISTER;
	fetch->register_index = target->arch->abi->program_counter;
	fetch->offsets[0] =
		(s64)((u64)fetch->offsets[0] - breakpoint_address(target, site->address));
	return NULL;
}

static struct error *write_kernel_address(const struct probe_target *target, u64 address,
					  const char *name, struct buffer *out)
{
	const struct elf_section *section = probe_section_at(target, address);
	const struct symbol_entry *symbol = probe_symbol_for_kernel(target, address, name);

	if (section && strstr(section->name, "percpu"))
		return error_new("each processor has its own, which the kernel cannot fetch");
	if (!symbol)
		return error_new("it has no symbol that the kernel could look up");
	buffer_printf(out, "@%s+%" PRIu64, symbol->name, address - symbol->start);
	return NULL;
}

struct error *fetch_write(struct probe_target *target, const struct probe_site *site,
			  struct fetch fetch, bool is_user, struct buffer *out)
{
	fetch_load(&fetch);
	if (fetch.load_count > MOST_LOADS)
		return error_new("the kernel follows at most %d pointers", MOST_LOADS);
	if (fetch.load_count || fetch.base == FROM_REGISTER ? fetch.addend
							    : fetch.base == FROM_FILE)
		return too_involved();
	if (fetch.base == FROM_FILE && target->kind == TARGET_PROGRAM &&
	    target->elf->type != ET_EXEC)
		TRY(make_position_independent(target, site, &fetch));

	unsigned innermost = fetch.base == FROM_FILE;

	for (unsigned i = fetch.load_count; i-- > innermost;) {
		s64 offset = fetch.offsets[i];

		buffer_printf(out, "%c%s%" PRIu64 "(", offset < 0 ? '-' : '+',
			      is_user && i + 1 == fetch.load_count ? "u" : "",
			      offset < 0 ? 0 - (u64)offset : (u64)offset);
	}
	if (fetch.base == FROM_CONSTANT)
		buffer_printf(out, "\\%" PRId64, fetch.addend);
	else if (fetch.base == FROM_FILE && target->kind == TARGET_PROGRAM)
		buffer_printf(out, "@0x%" PRIx64, (u64)fetch.offsets[0]);
	else if (fetch.base == FROM_FILE)
		TRY(write_kernel_address(target, (u64)fetch.offsets[0], fetch.name, out));
	else if (!register_write(target->arch, fetch.register_index, out))
		return too_involved();
	buffer_repeat(out, ')', fetch.load_count - innermost);
	return NULL;
}
