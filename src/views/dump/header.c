#include "views/dump/header.h"

#include <time.h>

#include "views/dump/features.h"

#define RULE "# ========\n"

static void print_layout(const struct recording *recording, struct buffer *out)
{
	time_t modified = (time_t)recording->modified;
	u64 offset = recording->is_pipe ? 0 : recording->data_offset;
	u64 size = recording->is_pipe ? 0 : recording->data_size;
	char date[64] = "unknown";
	struct tm local;

	if (modified && localtime_r(&modified, &local))
		strftime(date, sizeof(date), "%a %b %e %T %Y", &local);
	buffer_printf(out, "# captured on    : %s\n# header version : 1\n", date);
	buffer_printf(out, "# data offset    : %" PRIu64 "\n", offset);
	buffer_printf(out, "# data size      : %" PRIu64 "\n", size);
	buffer_printf(out, "# feat offset    : %" PRIu64 "\n", offset + size);
}

static void print_features(const struct profile *profile, bool verbose_topology, struct buffer *out)
{
	const struct recording *recording = profile->recording;

	for (unsigned feature = 0; feature < FEATURE_PERF_COUNT; feature++) {
		struct bytes content = recording->features[feature];

		if (content.data &&
		    !feature_describe(recording, feature, content, verbose_topology, out))
			warnings_add(profile->warnings,
				     "%s: the feature section %s is malformed, and left out of the "
				     "header",
				     recording->path, feature_name(feature));
	}
}

static void print_missing_features(const struct recording *recording, struct buffer *out)
{
	buffer_string(out, "# missing features: ");
	for (unsigned feature = 0; feature < FEATURE_PERF_COUNT; feature++)
		if (feature_name(feature) && !recording->features[feature].data)
			buffer_printf(out, "%s ", feature_name(feature));
	buffer_char(out, '\n');
}

void header_print(const struct profile *profile, bool verbose_topology, struct buffer *out)
{
	buffer_string(out, RULE);
	print_layout(profile->recording, out);
	if (profile->recording->is_pipe) {
		buffer_string(out, RULE "#\n");
		print_features(profile, verbose_topology, out);
		return;
	}
	print_features(profile, verbose_topology, out);
	print_missing_features(profile->recording, out);
	buffer_string(out, RULE "#\n");
}
