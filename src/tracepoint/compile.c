/* From the text of a print format to its steps. */
#include <ctype.h>

#include "base/text.h"
#include "tracepoint/parser.h"
#include "tracepoint/program.h"
#include "tracepoint/render.h"

#define MOST_STEPS 512
#define MOST_QUOTES_TRIED 16
#define LONGEST_SOURCE (256 * KIB)

struct compiler {
	struct parser parser; /* stands at the arguments */
	const char *at;       /* in the format string */
	VEC(struct print_step) steps;
	u64 fields_shown, fields_lost;
};

static expression next_argument(struct compiler *compiler)
{
	parser_expect(&compiler->parser, ",");
	return parse_expression(&compiler->parser);
}

static bool accept_character(struct compiler *compiler, char c)
{
	if (*compiler->at != c)
		return false;
	compiler->at++;
	return true;
}

/* Digits, or a star that takes an argument. */
static int take_amount(struct compiler *compiler, expression *argument)
{
	int amount = 0;

	if (accept_character(compiler, '*')) {
		*argument = next_argument(compiler);
		if ((*argument)->kind != VALUE_NUMBER)
			parser_fail(&compiler->parser);
	}
	for (; isdigit((u8)*compiler->at); compiler->at++)
		amount = MIN(amount * 10 + *compiler->at - '0', WIDEST_FIELD);
	return amount;
}

static u8 take_size(struct compiler *compiler)
{
	u8 long_size = unsigned_long_type(&compiler->parser.builder).size;

	if (accept_character(compiler, 'h'))
		return accept_character(compiler, 'h') ? 1 : 2;
	if (accept_character(compiler, 'l'))
		return accept_character(compiler, 'l') ? 8 : long_size;
	if (accept_character(compiler, 'L') || accept_character(compiler, 'j'))
		return 8;
	if (accept_character(compiler, 'z') || accept_character(compiler, 'Z') ||
	    accept_character(compiler, 't'))
		return long_size;
	return 4;
}

static void compile_integer(struct compiler *compiler, struct print_step *step, const char *flags,
			    char letter)
{
	bool is_plain = !strpbrk(flags, "+ #") && step->precision == NO_PRECISION;

	step->type.is_signed = letter == 'd' || letter == 'i';
	if (is_plain && letter != 'o' && letter != 'X') {
		step->conversion = letter == 'x' ? CONVERT_HEX : CONVERT_DECIMAL;
		return;
	}
	step->conversion = CONVERT_BY_PRINTF;
	step->detail = arena_printf(compiler->parser.builder.arena, "%%%s*.*ll%c", flags, letter);
}

static void compile_pointer(struct compiler *compiler, struct print_step *step, bool has_width)
{
	struct builder *builder = &compiler->parser.builder;
	const char *extension = compiler->at;

	while (isalnum((u8)*compiler->at))
		compiler->at++;
	step->detail = arena_text(builder->arena, extension, (size_t)(compiler->at - extension));
	step->type = unsigned_long_type(builder);
	step->conversion = extension_reads_memory(step->detail) ? CONVERT_POINTEE : CONVERT_POINTER;
	if (step->detail[0] == 'h' && !has_width)
		step->width = 1;
	/* %pa takes the address of the number to print. */
	if (step->detail[0] == 'a' && step->value->kind == VALUE_MEMORY) {
		step->value =
			build_element(builder, step->value, build_constant(builder, 0, INT_TYPE));
		step->type = (struct integer_type){ step->value->type.size, false };
	}
	/* A pointer that leads out of the sample can only be shown as an address. */
	if (step->value->kind == VALUE_NUMBER)
		step->conversion = CONVERT_POINTER;
}

static bool suits(enum conversion conversion, enum value_kind kind)
{
	if (conversion == CONVERT_STRING)
		return kind != VALUE_UNKNOWN;
	return kind == (conversion == CONVERT_POINTEE ? VALUE_MEMORY : VALUE_NUMBER);
}

/* The two commonest conversions get a shorter way when they have no flag, width or precision. */
static enum conversion plain_conversion(const struct print_step *step)
{
	if (step->conversion == CONVERT_DECIMAL && step->type.is_signed)
		return CONVERT_PLAIN_INT;
	if (step->conversion == CONVERT_STRING && step->value->operation == OP_STORAGE)
		return CONVERT_PLAIN_STRING;
	return step->conversion;
}

/* From after the percent sign. */
static void compile_conversion(struct compiler *compiler, struct print_step *step)
{
	AUTO_FREE char *flags = xstrndup(compiler->at, strspn(compiler->at, "-+ #0"));

	compiler->at += strlen(flags);
	step->left_aligned = strchr(flags, '-');
	step->zero_padded = strchr(flags, '0');
	step->width = take_amount(compiler, &step->width_value);
	step->precision = accept_character(compiler, '.')
				  ? take_amount(compiler, &step->precision_value)
				  : NO_PRECISION;
	step->type.size = take_size(compiler);
	step->value = next_argument(compiler);

	char letter = *compiler->at;

	if (!letter || !strchr("diuxXocsp", letter)) {
		parser_fail(&compiler->parser);
		return;
	}
	compiler->at++;
	if (letter == 'p')
		compile_pointer(compiler, step, step->width || step->width_value);
	else if (letter == 's' || letter == 'c')
		step->conversion = letter == 's' ? CONVERT_STRING : CONVERT_CHARACTER;
	else
		compile_integer(compiler, step, flags, letter);
	if (suits(step->conversion, step->value->kind)) {
		compiler->fields_shown |= step->value->fields_used;
		if (!step->width && !step->width_value && step->precision == NO_PRECISION)
			step->conversion = plain_conversion(step);
	} else {
		step->conversion = CONVERT_UNKNOWN;
		compiler->fields_lost |= step->value->fields_used;
	}
}

static void compile_steps(struct compiler *compiler)
{
	while (*compiler->at && !compiler->parser.failed) {
		struct print_step *step = vec_add(&compiler->steps);
		struct bytes text = { (const u8 *)compiler->at, strcspn(compiler->at, "%") };

		compiler->at += text.size;
		if (accept_character(compiler, '%')) {
			if (accept_character(compiler, '%'))
				text.size++;
			else
				compile_conversion(compiler, step);
		}
		step->text = printable_copy(compiler->parser.builder.arena, text);
		if (compiler->steps.count > MOST_STEPS)
			parser_fail(&compiler->parser);
	}
	parser_accept(&compiler->parser, ",");
}

/* `closing_quote` is where the format string ends, or NULL to go by the rules of C. */
static const struct print_program *compile(struct event_format *format, struct token first,
					   const char *closing_quote, const char *end)
{
	struct compiler compiler = { .parser = { { format, &format->arena }, first, end } };
	CLEANUP(buffer_free) struct buffer text = { 0 };
	struct print_program *program = NULL;

	if (closing_quote) {
		unescape(first.text + 1, (size_t)(closing_quote - first.text - 1), &text);
		compiler.parser.token = token_at(closing_quote + 1, end);
	} else {
		parse_string(&compiler.parser, &text);
	}
	while (text.size && text.data[text.size - 1] == '\n')
		text.size--;
	compiler.at = buffer_text(&text);
	compile_steps(&compiler);
	/* A value that cannot be known is shown as such, unless a field would go unseen by that. */
	if (!compiler.parser.failed && compiler.parser.token.kind == TOKEN_END &&
	    !(compiler.fields_lost & ~compiler.fields_shown)) {
		program = ARENA_NEW(&format->arena, struct print_program);
		program->count = compiler.steps.count;
		program->steps = arena_copy(&format->arena, compiler.steps.items,
					    program->count * sizeof(*program->steps));
	}
	vec_free(&compiler.steps);
	return program;
}

const struct print_program *print_program_compile(struct event_format *format)
{
	size_t length = strlen(format->print_source);
	const char *end = format->print_source + length;
	struct token first = token_at(format->print_source, end);

	if (first.kind != TOKEN_STRING || length > LONGEST_SOURCE)
		return NULL;

	const struct print_program *program = compile(format, first, NULL, end);
	const char *quote = first.text + first.length - 1;

	/* The kernel does not escape quotes inside the format string, so a later one may end it. */
	for (int i = 0; !program && i < MOST_QUOTES_TRIED && (quote = strstr(quote + 1, "\","));
	     i++)
		program = compile(format, first, quote, end);
	return program;
}
