#include "views/python/starter.h"

#include "base/names.h"
#include "base/text.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

static const char opening[] =
	"# Run this with: afar script -s perf-script.py\n"
	"\n\n"
	"def trace_begin():\n"
	"    print(\"in trace_begin\")\n"
	"\n\n"
	"def trace_end():\n"
	"    print(\"in trace_end\")\n"
	"\n\n"
	"def show(event, entries, fields):\n"
	"    sample = entries[\"sample\"]\n"
	"    seconds, nanoseconds = divmod(sample[\"time\"], 10**9)\n"
	"    values = \", \".join(f\"{name}={value!r}\" for name, value in fields.items())\n"
	"    print(f\"{seconds}.{nanoseconds:09} {sample['tid']} {entries['comm']!r} {event}: "
	"{values}\")\n"
	"\n\n"
	"def process_event(entries):\n"
	"    \"\"\"Gets each sample that is not of a tracepoint.\"\"\"\n"
	"    fields = {\"period\": entries[\"sample\"][\"period\"], \"symbol\": "
	"entries.get(\"symbol\")}\n"
	"    show(entries[\"ev_name\"], entries, fields)\n"
	"\n\n"
	"def trace_unhandled(event_name, context, fields, entries):\n"
	"    \"\"\"Gets the tracepoints that have no handler of their own.\"\"\"\n"
	"    show(event_name, entries, fields)\n";

/* Names come from the recording, and nothing else of them may become code. */
static bool is_identifier(const char *name)
{
	return strspn(name, LETTERS) && !name[strspn(name, LETTERS "0123456789")];
}

static bool is_taken(const char *name)
{
	return is_among(name, NAMES("False", "None", "True", "and", "as", "assert", "async",
				    "await", "break", "class", "continue", "def", "del", "elif",
				    "else", "except", "finally", "for", "from", "global", "if",
				    "import", "in", "is", "lambda", "nonlocal", "not", "or", "pass",
				    "raise", "return", "try", "while", "with", "yield", "__debug__",
				    "event_name", "context", "entries", "show"));
}

/* False if the event's names cannot be Python's. */
static bool add_handler(const struct trace_format *format, const char *name, struct buffer *out)
{
	CLEANUP(buffer_free) struct buffer values = { 0 };
	CLEANUP(interner_free) struct interner parameters = { 0 };

	buffer_printf(
		out,
		"\n\ndef %s(\n    event_name, context, common_cpu, common_secs, common_nsecs, "
		"common_pid, common_comm, common_callchain,\n    ",
		name);
	array_for_each(field, format->fields, format->field_count) {
		if (starts_with(field->name, "common_"))
			continue;

		AUTO_FREE char *parameter =
			xasprintf("%s%s", field->name, is_taken(field->name) ? "_" : "");

		if (!is_identifier(parameter) || !interner_add_new(&parameters, parameter))
			return false;
		buffer_printf(out, "%s, ", parameter);
		buffer_printf(&values, "%s\"%s\": %s", values.size ? ", " : "", field->name,
			      parameter);
	}
	buffer_printf(out, "entries,\n):\n    show(event_name, entries, {%s})\n",
		      buffer_text(&values));
	return is_identifier(name);
}

void starter_script_write(const struct profile *profile, struct buffer *out)
{
	CLEANUP(interner_free) struct interner handlers = { 0 };

	buffer_string(out, opening);
	vec_for_each(event, &profile->recording->events) {
		const struct trace_format *format = profile_trace_format(profile, *event);
		AUTO_FREE char *name =
			format ? xasprintf("%s__%s", format->system, format->name) : NULL;
		size_t start = out->size;

		if (name && interner_add_new(&handlers, name) && !add_handler(format, name, out))
			out->size = start;
	}
}
