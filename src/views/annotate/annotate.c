#include "views/annotate/annotate.h"

#include "base/parallel.h"
#include "views/report/report_cell.h"

#define SUMMARY_RULE_WIDTH 46
/* For each worker, between two writes. */
#define FUNCTIONS_AT_ONCE 16

static void print_figures(const struct annotation_view *view, const struct weight *weights,
			  struct buffer *out)
{
	for (u32 i = 0; i < view->event_count; i++) {
		double share = view->style->colour ? annotation_share(view, weights, i) : 0;

		if (share > GREEN_ABOVE_PERCENT)
			buffer_string(out, share >= RED_FROM_PERCENT ? "\033[31m" : "\033[32m");
		print_figure(view, weights, i, out);
		if (share > GREEN_ABOVE_PERCENT)
			buffer_string(out, "\033[m");
	}
}

static void print_summary(const struct annotation_view *view, const struct recording *recording,
			  struct buffer *out)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE line_weight_list lines = annotation_line_weights(
		view->annotation, recording->events.count, view->first_event, &arena);

	buffer_string(out, "\nSorted summary for file ");
	buffer_name(out, view->annotation->dso->path, 0);
	buffer_char(out, '\n');
	buffer_repeat(out, '-', SUMMARY_RULE_WIDTH);
	buffer_string(out, "\n\n");
	vec_for_each(line, &lines) {
		if (!samples_in(line->weights + view->first_event, view->event_count))
			continue;
		print_figures(view, line->weights, out);
		buffer_char(out, ' ');
		print_source_place(line->file, line->line, view->style->full_paths, out);
		buffer_char(out, '\n');
	}
	buffer_char(out, '\n');
}

static int margin_width(const struct annotation_view *view)
{
	return (int)(annotation_figure_width(view->style) * view->event_count);
}

static void print_heading(const struct annotation_view *view, const struct recording *recording,
			  struct buffer *out)
{
	const struct annotation *annotation = view->annotation;
	const struct dso *dso = annotation->dso;
	size_t start = out->size;

	buffer_name(out, annotation_figure_name(view->style), margin_width(view));
	buffer_string(out, " |\tSource code & Disassembly of ");
	buffer_name(out, view->style->full_paths ? dso->path : dso->short_name, 0);
	for (u32 i = 0; i < view->event_count; i++) {
		buffer_string(out, i ? ", " : " for ");
		buffer_name(out, recording->events.items[view->first_event + i]->name, 0);
	}
	buffer_printf(out, " (%" PRIu64 " samples, percent: ",
		      samples_in(annotation->weights + view->first_event, view->event_count));
	print_share_kind(view->style, out);
	buffer_string(out, ")\n");
	buffer_repeat(out, '-', out->size - start);
	buffer_printf(out, "\n%*s : %0*" PRIx64 " <", margin_width(view), "",
		      2 * annotation->arch->word_size, annotation->instructions.items->address);
	buffer_name(out, annotation->symbol->name, 0);
	buffer_string(out, ">:\n");
}

void print_annotation(const struct annotation_view *view, const struct recording *recording,
		      struct buffer *out)
{
	if (view->style->places)
		print_summary(view, recording, out);
	print_heading(view, recording, out);
	vec_for_each(line, &view->lines) {
		if (line->kind == LINE_INSTRUCTION)
			print_figures(
				view,
				view->annotation->instructions.items[line->instruction].weights,
				out);
		else
			buffer_repeat(out, ' ', (size_t)margin_width(view));
		buffer_string(out, " : ");
		print_annotation_line(view, line, out);
		buffer_char(out, '\n');
	}
	buffer_char(out, '\n');
}

struct annotation_round {
	const struct annotation_printer *printer;
	const struct annotation_section *section;
	size_t first;
	struct buffer *texts;
};

static void print_function(void *context, size_t index, unsigned worker UNUSED)
{
	const struct annotation_round *round = context;
	const struct annotation_printer *printer = round->printer;
	const struct annotation_section *section = round->section;
	CLEANUP(annotation_free) struct annotation annotation = { 0 };
	CLEANUP(annotation_view_free)
	struct annotation_view view = { &annotation, printer->style, section->first_event,
					section->event_count, printer->functions->totals };
	struct error *error = annotate(printer->annotator,
				       section->functions.items[round->first + index], &annotation);

	if (error) {
		warnings_add_error(printer->failures, error);
		return;
	}
	annotation_view_update(&view);
	print_annotation(&view, printer->functions->profile->recording, &round->texts[index]);
}

struct error *print_annotation_section(struct annotation_printer *printer,
				       const struct annotation_section *section)
{
	unsigned jobs = printer->functions->profile->options.jobs;
	size_t step = (size_t)jobs * FUNCTIONS_AT_ONCE;
	AUTO_FREE struct buffer *texts = xcalloc(step, sizeof(*texts));
	struct error *error = NULL;

	for (size_t first = 0; first < section->functions.count && !error; first += step) {
		size_t count = MIN(step, section->functions.count - first);

		parallel_for(jobs, count, print_function,
			     &(struct annotation_round){ printer, section, first, texts });
		for (size_t i = 0; i < count; i++) {
			printer->printed += !!texts[i].size;
			error = error ?: printer->write(&texts[i]);
			buffer_free(&texts[i]);
		}
	}
	return error;
}
