#include "perfdata/runtime_sites.h"

void encode_runtime_site(struct encoder *content, const struct runtime_site *site)
{
	encode_text(content, site->runtime, 1);
	encode_text(content, site->interpreter.path ?: "", 1);
	encode_u64(content, site->interpreter.start);
	encode_u64(content, site->interpreter.end);
	encode_u32(content, site->call_count);
	array_for_each(call, site->calls, site->call_count) {
		encode_text(content, call->function ?: "", 1);
		encode_text(content, call->file ?: "", 1);
		encode_u32(content, call->line);
	}
}

bool runtime_site_decode(struct cursor *content, struct runtime_site *site,
			 struct runtime_call calls[MOST_SITE_CALLS])
{
	site->runtime = cursor_string(content);
	site->interpreter.path = cursor_string(content);
	site->interpreter.start = cursor_u64(content);
	site->interpreter.end = cursor_u64(content);
	site->calls = calls;
	site->call_count = cursor_u32(content);
	if (!site->call_count || site->call_count > MOST_SITE_CALLS)
		return false;
	array_for_each(call, calls, site->call_count) {
		call->function = cursor_string(content);
		call->file = cursor_string(content);
		call->line = cursor_u32(content);
	}
	return !content->failed;
}
