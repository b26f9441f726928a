#include "disasm/branches.h"

#include <fnmatch.h>

#include "base/text.h"

static bool fits(const char *pattern, const char *text)
{
	return !pattern || !fnmatch(pattern, text, FNM_EXTMATCH);
}

static const struct branch_rule *find_rule(const struct assembly_syntax *syntax,
					   const struct decoded *line)
{
	const char *blank = strrchr(line->mnemonic, ' ');
	const char *mnemonic = blank ? blank + 1 : line->mnemonic;

	if (!syntax || !strchr(syntax->branch_initials, *mnemonic))
		return NULL;
	for (const struct branch_rule *rule = syntax->branches; rule->mnemonic; rule++)
		if (fits(rule->mnemonic, mnemonic) && fits(rule->operands, line->operands))
			return rule;
	return NULL;
}

struct decoded_branch branch_of(const struct arch *arch, const struct decoded *line)
{
	const struct branch_rule *rule = line->is_data ? NULL : find_rule(arch->assembly, line);
	struct decoded_branch branch = { rule ? rule->kind : BRANCH_KIND_NONE };

	if (!rule || !rule->is_direct)
		return branch;

	const char *comma = strrchr(line->operands, ',');
	const char *operand = comma ? comma + 1 + strspn(comma + 1, " ") : line->operands;

	if (text_to_u64(operand + (*operand == '#'), &branch.target))
		branch.target_operand = operand;
	if (arch->word_size == 4)
		branch.target = (u32)branch.target;
	return branch;
}
