#include "views/report/report_graph.h"

#include "base/sort.h"
#include "base/text.h"

#define LEFT_MARGIN 12
#define LEVEL_WIDTH 11
#define FLAT_VALUE_MARGIN 11
#define FLAT_NAME_MARGIN 16
#define FLUSH_SIZE (4 * MIB)

/* A node whose children are being printed. */
struct open_branch {
	const struct call_node *node;
	u32 printed;
	struct weight whole; /* what its children's shares are shares of */
	struct weight rest;  /* of `whole`, after those printed */
};

/* A node at which stacks end. */
struct ending {
	u64 lightness;
	u32 node;
};

static void print_place(const struct frame_key *frame, enum graph_key key, struct buffer *out)
{
	buffer_char(out, ' ');
	if (frame->file) {
		buffer_name(out, frame->file, 0);
		buffer_char(out, ':');
		buffer_unsigned(out, frame->line, 0);
	} else if (key == GRAPH_BY_ADDRESS) {
		buffer_char(out, '+');
		buffer_unsigned(out, frame->offset - frame->start, 0);
	} else {
		buffer_string(out, "??:0");
	}
}

static const char *fold_separator(const struct graph_printer *printer)
{
	return printer->style->separator ?: ";";
}

void print_call_label(const struct frame_key *frame, enum graph_key key, struct buffer *out)
{
	if (!frame->function) {
		buffer_string(out, frame->offset ? "0x" : "");
		buffer_hex(out, frame->offset, 0);
		return;
	}
	buffer_name(out, frame->function, 0);
	if (key != GRAPH_BY_FUNCTION)
		print_place(frame, key, out);
	if (frame->is_inlined)
		buffer_string(out, " (inlined)");
}

static void make_label(const struct graph_printer *printer, const struct frame_key *frame)
{
	size_t start = printer->out->size;

	print_call_label(frame, printer->options->key, printer->out);
	if (frame->function && printer->options->style == GRAPH_FOLDED)
		replace_separator(printer->out, start, fold_separator(printer));
}

static void print_label(struct graph_printer *printer, u32 frame)
{
	struct bytes *label = vec_slot(&printer->labels, frame);
	struct buffer *out = printer->out;
	size_t start = out->size;

	if (likely(label->data)) {
		buffer_add(out, label->data, label->size);
		return;
	}
	make_label(printer, stack_table_key(printer->table->tables->stack_table, frame));
	label->size = out->size - start;
	label->data = arena_copy(&printer->arena, out->data + start, label->size);
}

static void print_label_line(struct graph_printer *printer, u32 frame)
{
	print_label(printer, frame);
	buffer_char(printer->out, '\n');
}

static void print_weight(const struct graph_printer *printer, struct weight weight, u64 whole)
{
	enum graph_value value = printer->options->value;

	if (value == GRAPH_PERCENT)
		print_percent(percent_of(weight.period, whole), 0, printer->style->colour,
			      printer->out);
	else
		buffer_unsigned(printer->out,
				value == GRAPH_PERIOD ? weight.period : weight.samples, 0);
}

static void print_margin(const struct graph_printer *printer)
{
	buffer_add(printer->out, printer->margin.data, printer->margin.size);
}

static bool is_fractal(const struct graph_printer *printer)
{
	return printer->options->style == GRAPH_FRACTAL;
}

static void open_branch(struct graph_printer *printer, const struct call_node *node,
			struct weight whole)
{
	if (!is_fractal(printer))
		whole = printer->table->totals[0];
	vec_push(&printer->open, (struct open_branch){ node, 0, whole, whole });
	buffer_string(&printer->margin, "|          ");
}

/* The line down from the innermost open branch stops here. */
static void end_line(struct graph_printer *printer)
{
	printer->margin.data[printer->margin.size - LEVEL_WIDTH] = ' ';
}

static void print_fork(const struct graph_printer *printer, struct weight weight, u64 whole)
{
	buffer_add(printer->out, printer->margin.data, printer->margin.size - LEVEL_WIDTH + 1);
	buffer_string(printer->out, "--");
	print_weight(printer, weight, whole);
	buffer_string(printer->out, "--");
}

static void close_branch(struct graph_printer *printer)
{
	const struct open_branch *branch = &vec_last(&printer->open);

	if (is_fractal(printer) && branch->printed && branch->rest.period) {
		end_line(printer);
		print_fork(printer, branch->rest, branch->whole.period);
		buffer_string(printer->out, "[...]\n");
	}
	printer->margin.size -= LEVEL_WIDTH;
	printer->open.count--;
}

static void flush_if_large(const struct graph_printer *printer)
{
	if (printer->out->size >= FLUSH_SIZE)
		printer->flush(printer->context);
}

static void print_next_child(struct graph_printer *printer)
{
	struct open_branch *branch = &vec_last(&printer->open);
	const struct call_node *child =
		&printer->tree.nodes.items[branch->node->first_child + branch->printed++];

	flush_if_large(printer);
	print_margin(printer);
	buffer_char(printer->out, '\n');
	branch->rest = weight_minus(branch->rest, child->total);
	if (branch->printed == branch->node->child_count &&
	    !(is_fractal(printer) && branch->rest.period))
		end_line(printer);
	print_fork(printer, child->total, branch->whole.period);
	for (u32 i = 0; i < child->frame_key_count; i++) {
		if (i)
			print_margin(printer);
		print_label_line(printer, child->frame_keys[i]);
	}
	open_branch(printer, child, weight_minus(child->total, child->own));
}

static size_t within_limit(const struct graph_printer *printer, size_t count)
{
	return printer->options->limit ? MIN(count, printer->options->limit) : count;
}

/* The calls that all of a row's stacks start with, which need no share. */
static void print_trunk(struct graph_printer *printer, const struct call_node *trunk,
			const struct row *row)
{
	const struct query_options *options = &printer->table->tables->query->options;
	const struct frame_key *first =
		stack_table_key(printer->table->tables->stack_table, trunk->frame_keys[0]);
	/* A row that starts with its symbol need not have it repeated. */
	u32 skipped = !options->fields && options->sort && starts_with(options->sort, "sym") &&
		      !frame_key_compare_functions(first, row->frame_key);
	size_t count = within_limit(printer, trunk->frame_key_count - skipped);

	for (size_t i = 0; i < count; i++) {
		print_margin(printer);
		if (!i) {
			buffer_string(printer->out, "|\n");
			print_margin(printer);
			buffer_string(printer->out, "---");
			buffer_string(&printer->margin, "   ");
		}
		print_label_line(printer, trunk->frame_keys[skipped + i]);
	}
}

static void print_tree(struct graph_printer *printer, const struct row *row)
{
	const struct call_node *root = printer->tree.nodes.items, *top = root;
	size_t start = printer->out->size;

	printer->margin.size = 0;
	buffer_repeat(&printer->margin, ' ', LEFT_MARGIN);
	if (root->child_count == 1 && root[1].total.period == root->total.period) {
		top = &root[1];
		print_trunk(printer, top, row);
	}
	open_branch(printer, top, root->total);
	while (printer->open.count) {
		const struct open_branch *branch = &vec_last(&printer->open);

		if (branch->printed < within_limit(printer, branch->node->child_count))
			print_next_child(printer);
		else
			close_branch(printer);
	}
	if (top->child_count || printer->out->size > start)
		buffer_char(printer->out, '\n');
}

/* Fills `path` with the frame keys from the node up to the root. */
static void trace_path(struct graph_printer *printer, u32 index)
{
	const struct call_node *nodes = printer->tree.nodes.items;

	printer->path.count = 0;
	for (; index; index = nodes[index].parent)
		for (u32 i = nodes[index].frame_key_count; i--;)
			vec_push(&printer->path, nodes[index].frame_keys[i]);
}

static void print_whole_stack(struct graph_printer *printer, u32 index)
{
	bool is_flat = printer->options->style == GRAPH_FLAT;
	struct buffer *out = printer->out;

	flush_if_large(printer);
	trace_path(printer, index);
	if (is_flat)
		buffer_repeat(out, ' ', FLAT_VALUE_MARGIN);
	print_weight(printer, printer->tree.nodes.items[index].own,
		     printer->table->totals[0].period);
	buffer_char(out, is_flat ? '\n' : ' ');
	for (size_t i = printer->path.count; i--;) {
		if (is_flat)
			buffer_repeat(out, ' ', FLAT_NAME_MARGIN);
		print_label(printer, printer->path.items[i]);
		if (is_flat || i)
			buffer_string(out, is_flat ? "\n" : fold_separator(printer));
	}
	buffer_char(out, '\n');
}

/* Visits a node after its children, which is perf's order for equal weights. */
static u32 next_node(const struct call_node *nodes, u32 index)
{
	const struct call_node *parent = &nodes[nodes[index].parent];

	if (index && ++index == parent->first_child + parent->child_count)
		return (u32)(parent - nodes);
	while (nodes[index].child_count)
		index = nodes[index].first_child;
	return index;
}

static void print_whole_stacks(struct graph_printer *printer)
{
	const struct call_node *nodes = printer->tree.nodes.items;
	u64 least = table_graph_threshold(printer->table);

	printer->endings.count = 0;
	for (u32 i = next_node(nodes, 0); i; i = next_node(nodes, i)) {
		struct weight own = nodes[i].own;

		if (own.samples && own.period >= least)
			vec_push(&printer->endings, (struct ending){ UINT64_MAX - own.period, i });
	}
	vec_sort_by_key(&printer->endings);
	for (size_t i = 0; i < within_limit(printer, printer->endings.count); i++)
		print_whole_stack(printer, printer->endings.items[i].node);
}

void print_graph(struct graph_printer *printer, const struct table *table, const struct row *row,
		 struct buffer *out)
{
	printer->table = table;
	printer->options = &table->tables->query->options.graph;
	printer->out = out;
	call_tree_build(&printer->tree, table, row);
	if (graph_lists_stacks(printer->options))
		print_whole_stacks(printer);
	else
		print_tree(printer, row);
}

void graph_printer_free(struct graph_printer *printer)
{
	call_tree_free(&printer->tree);
	buffer_free(&printer->margin);
	vec_free(&printer->open);
	vec_free(&printer->path);
	vec_free(&printer->endings);
	vec_free(&printer->labels);
	arena_free(&printer->arena);
}
