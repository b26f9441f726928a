#include "sys/pmu.h"

#include <ctype.h>
#include <strings.h>

#include "base/wildcard.h"
#include "sys/kernel_file.h"

static bool read_cpus(struct pmu *pmu, const char *file)
{
	AUTO_FREE char *list = kernel_file_text("%s/%s", pmu->path, file);

	if (list)
		error_free(id_set_parse(list, &pmu->cpus));
	return list;
}

void pmus_load(struct pmus *pmus, const char *folder)
{
	AUTO_FREE string_list names = { 0 };
	unsigned cores = 0;
	s64 type;

	*pmus = (struct pmus){ 0 };
	kernel_folder_names(&pmus->arena, &names, "%s", folder);
	vec_for_each(name, &names) {
		if (!kernel_file_number(&type, "%s/%s/type", folder, *name))
			continue;

		struct pmu *pmu = vec_add(&pmus->all);

		pmu->name = *name;
		pmu->path = arena_printf(&pmus->arena, "%s/%s", folder, *name);
		pmu->type = (u32)type;
		pmu->is_core = read_cpus(pmu, "cpus");
		pmu->has_no_cpus = pmu->is_core && !pmu->cpus.count;
		cores += pmu->is_core;
		pmu->is_core |= !strcmp(*name, "cpu");
		pmu->is_system_wide = !pmu->is_core && read_cpus(pmu, "cpumask");
	}
	pmus->has_mixed_cores = cores > 1;
}

void pmus_free(struct pmus *pmus)
{
	vec_for_each(pmu, &pmus->all) {
		vec_free(&pmu->cpus);
		vec_free(&pmu->formats);
		vec_free(&pmu->events);
	}
	vec_free(&pmus->all);
	arena_free(&pmus->arena);
}

/* "config1:0-7,32-35" */
static bool parse_format(const char *text, struct pmu_format *format)
{
	CLEANUP(id_set_free) id_set bits = { 0 };

	if (!starts_with(text, "config"))
		return false;
	text += strlen("config");
	if (isdigit((u8)*text))
		format->word = (unsigned)(*text++ - '0');
	if (*text != ':' || format->word >= PMU_CONFIG_WORDS)
		return false;
	error_free(id_set_parse(text + 1, &bits));
	vec_for_each(bit, &bits)
		format->mask |= *bit < 64 ? BIT(*bit) : 0;
	return format->mask;
}

static void load_formats(struct pmus *pmus, struct pmu *pmu)
{
	AUTO_FREE string_list names = { 0 };

	kernel_folder_names(&pmus->arena, &names, "%s/format", pmu->path);
	vec_for_each(name, &names) {
		AUTO_FREE char *text = kernel_file_text("%s/format/%s", pmu->path, *name);
		struct pmu_format format = { .name = *name };

		if (text && parse_format(text, &format))
			vec_push(&pmu->formats, format);
	}
}

static bool describes_another_event(const char *name)
{
	return ends_with(name, ".unit") || ends_with(name, ".scale") ||
	       ends_with(name, ".per-pkg") || ends_with(name, ".snapshot");
}

static bool event_has_flag(const struct pmu *pmu, const char *name, const char *flag)
{
	s64 value = 0;

	kernel_file_number(&value, "%s/events/%s.%s", pmu->path, name, flag);
	return value;
}

static void load_event(struct pmus *pmus, struct pmu *pmu, const char *name)
{
	AUTO_FREE char *terms = kernel_file_text("%s/events/%s", pmu->path, name);
	AUTO_FREE char *unit = kernel_file_text("%s/events/%s.unit", pmu->path, name);
	AUTO_FREE char *scale = kernel_file_text("%s/events/%s.scale", pmu->path, name);

	if (!terms)
		return;
	vec_push(&pmu->events, (struct pmu_event){
				       .name = name,
				       .terms = arena_strdup(&pmus->arena, terms),
				       .unit = unit ? arena_strdup(&pmus->arena, unit) : NULL,
				       .scale = scale ? strtod(scale, NULL) : 1,
				       .is_snapshot = event_has_flag(pmu, name, "snapshot"),
				       .is_per_package = event_has_flag(pmu, name, "per-pkg"),
			       });
}

void pmu_load_details(struct pmus *pmus, struct pmu *pmu)
{
	AUTO_FREE string_list names = { 0 };

	if (pmu->has_details)
		return;
	pmu->has_details = true;
	load_formats(pmus, pmu);
	kernel_folder_names(&pmus->arena, &names, "%s/events", pmu->path);
	vec_for_each(name, &names)
		if (!describes_another_event(*name))
			load_event(pmus, pmu, *name);
}

bool pmu_name_matches(const char *pattern, const char *name)
{
	AUTO_FREE char *numbered = xasprintf("%s_[0-9]*", pattern);

	if (wildcard_matches(pattern, name) || wildcard_matches(numbered, name))
		return true;
	return starts_with(name, "uncore_") && pmu_name_matches(pattern, name + strlen("uncore_"));
}

const struct pmu_format *pmu_find_format(const struct pmu *pmu, const char *name)
{
	vec_for_each(format, &pmu->formats)
		if (!strcmp(format->name, name))
			return format;
	return NULL;
}

const struct pmu_event *pmu_find_event(const struct pmu *pmu, const char *name)
{
	vec_for_each(event, &pmu->events)
		if (!strcasecmp(event->name, name))
			return event;
	return NULL;
}

bool pmu_format_store(const struct pmu_format *format, u64 value, u64 *word)
{
	*word &= ~format->mask;
	for (u64 left = format->mask; left; left &= left - 1, value >>= 1)
		if (value & 1)
			*word |= left & -left;
	return !value;
}
