#include "views/report/memory_keys.h"

#include "views/dump/memory_access.h"

/* That of nearly all processors. Recordings tell it only where they have a cache topology. */
#define CACHE_LINE_SIZE 64

static void take_text(struct keyed_sample *subject, union stack_label *value)
{
	value->name = collector_name(&subject->collector, buffer_text(&subject->scratch));
	subject->scratch.size = 0;
}

/* As perf's column does, it starts with the mode of the code that made the access. */
static void name_address(struct keyed_sample *subject, struct variable variable, u64 address,
			 union stack_label *value)
{
	struct buffer *text = &subject->scratch;

	text->size = 0;
	buffer_string(text, subject->sample->mode == CPU_MODE_USER ? "[.] " : "[k] ");
	if (variable.name)
		buffer_printf(text, "%s+0x%" PRIx64, variable.name, variable.offset);
	else
		buffer_printf(text, "0x%016" PRIx64, address);
	take_text(subject, value);
}

static struct variable variable_at(struct keyed_sample *subject, u64 address)
{
	return variables_find(&subject->variables, subject->profile, subject->sample->user_space,
			      address);
}

void read_data_symbol(struct keyed_sample *subject, union stack_label *value)
{
	u64 address = subject->fields.address;

	name_address(subject, variable_at(subject, address), address, value);
}

void read_cache_line(struct keyed_sample *subject, union stack_label *value)
{
	u64 line = subject->fields.address / CACHE_LINE_SIZE * CACHE_LINE_SIZE;

	name_address(subject, variable_at(subject, line), line, value);
}

void read_physical_address(struct keyed_sample *subject, union stack_label *value)
{
	name_address(subject, (struct variable){ 0 }, subject->fields.physical_address, value);
}

void read_data_dso(struct keyed_sample *subject, union stack_label *value)
{
	const struct sample *sample = subject->sample;
	u64 address = subject->fields.address;
	const struct mapping *mapping =
		address_space_find(sample->user_space, address)
			?: address_space_find(sample->kernel_space, address);

	value->name = collector_name(&subject->collector,
				     mapping ? mapping->dso->short_name : "[unknown]");
}

static void read_part(struct keyed_sample *subject, enum access_part part, union stack_label *value)
{
	subject->scratch.size = 0;
	print_access_part(subject->fields.data_source, part, &subject->scratch);
	take_text(subject, value);
}

void read_level(struct keyed_sample *subject, union stack_label *value)
{
	read_part(subject, ACCESS_LEVEL, value);
}

void read_snoop(struct keyed_sample *subject, union stack_label *value)
{
	read_part(subject, ACCESS_SNOOP, value);
}

void read_tlb(struct keyed_sample *subject, union stack_label *value)
{
	read_part(subject, ACCESS_TLB, value);
}

void read_locked(struct keyed_sample *subject, union stack_label *value)
{
	read_part(subject, ACCESS_LOCK, value);
}

void read_blocked(struct keyed_sample *subject, union stack_label *value)
{
	read_part(subject, ACCESS_BLOCK, value);
}
