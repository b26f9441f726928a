#include "tracepoint/integer.h"

#include "tracepoint/lexer.h"

#define LONG 0xff /* stands for the kernel's sizeof(long) */

static const struct {
	const char *name;
	struct integer_type type;
} typedefs[] = {
	{ "u8", { 1, false } },        { "s8", { 1, true } },
	{ "u16", { 2, false } },       { "s16", { 2, true } },
	{ "u32", { 4, false } },       { "s32", { 4, true } },
	{ "u64", { 8, false } },       { "s64", { 8, true } },
	{ "uint8_t", { 1, false } },   { "int8_t", { 1, true } },
	{ "uint16_t", { 2, false } },  { "int16_t", { 2, true } },
	{ "uint32_t", { 4, false } },  { "int32_t", { 4, true } },
	{ "uint64_t", { 8, false } },  { "int64_t", { 8, true } },
	{ "be16", { 2, false } },      { "le16", { 2, false } },
	{ "be32", { 4, false } },      { "le32", { 4, false } },
	{ "be64", { 8, false } },      { "le64", { 8, false } },
	{ "bool", { 1, false } },      { "uint", { 4, false } },
	{ "pid_t", { 4, true } },      { "dev_t", { 4, false } },
	{ "gfp_t", { 4, false } },     { "loff_t", { 8, true } },
	{ "size_t", { LONG, false } }, { "ssize_t", { LONG, true } },
	{ "ulong", { LONG, false } },  { "uintptr_t", { LONG, false } },
};

static struct integer_type typedef_named(struct token word)
{
	if (word.length > 2 && !memcmp(word.text, "__", 2)) {
		word.text += 2;
		word.length -= 2;
	}
	for (size_t i = 0; i < ARRAY_SIZE(typedefs); i++)
		if (token_is(word, typedefs[i].name))
			return typedefs[i].type;
	return (struct integer_type){ 0 };
}

static struct integer_type with_word(struct integer_type type, struct token word)
{
	if (token_is(word, "*"))
		return (struct integer_type){ LONG, false };
	if (token_is(word, "unsigned") || token_is(word, "signed"))
		return (struct integer_type){ type.size ? type.size : 4, word.text[0] == 's' };

	bool is_signed = !type.size || type.is_signed;

	if (token_is(word, "char"))
		return (struct integer_type){ 1, type.is_signed };
	if (token_is(word, "short"))
		return (struct integer_type){ 2, is_signed };
	if (token_is(word, "long"))
		return (struct integer_type){ type.size == LONG ? 8 : LONG, is_signed };
	if (type.size)
		return type;
	return token_is(word, "int") || token_is(word, "enum") ? INT_TYPE : typedef_named(word);
}

struct integer_type integer_type_named(struct bytes name, u8 long_size)
{
	const char *end = (const char *)name.data + name.size;
	struct integer_type type = { 0 };

	for (struct token word = token_at((const char *)name.data, end); word.kind != TOKEN_END;
	     word = token_after(word, end))
		type = with_word(type, word);
	if (type.size == LONG)
		type.size = long_size;
	return type;
}
