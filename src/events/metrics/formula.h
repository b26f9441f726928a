/*
 * The formulas of metrics, in the syntax of perf's tables:
 *
 *	max(a - b, 0) / (#slots * cpu@c\,cmask\=1@) if has_event(a) else d_ratio(d, e)
 */
#pragma once

#include "base/error.h"
#include "base/interner.h"

#define LONGEST_FORMULA (64 * KIB) /* with those that it refers to */
#define DEEPEST_FORMULA 200

/* What names mean. A name comes without its backslashes, and with "/" for "@". */
struct formula_scope {
	/* The formula that a name stands for, or NULL. */
	const char *(*definition)(void *context, const char *name);
	/* The value of "#name", whose `argument` is NULL, or of a call such as has_event(a). */
	bool (*constant)(void *context, const char *name, const char *argument, double *value);
	void *context;
};

/* Zeroed when empty. */
struct formula {
	/* The other names, but for those that only a branch which is never taken has. */
	string_list inputs;
	VEC(struct formula_node) nodes; /* each after its operands */
	u32 root;
	struct interner names;
};

struct error *formula_compile(struct formula *formula, const char *text,
			      const struct formula_scope *scope);
/* `values` are those of the inputs. The result is NaN after one of them, or a division by zero. */
double formula_evaluate(const struct formula *formula, const double *values);
void formula_free(struct formula *formula);
