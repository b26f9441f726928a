#include "fleet/desk/selection.h"

#include "profile/civil_time.h"
#include "sys/clock.h"
#include "text/quantity.h"

#define ONE_DAY (NS_PER_SECOND * SECONDS_PER_HOUR * HOURS_PER_DAY)

static size_t condition_name_length(const char *text)
{
	return strcspn(text, "!=");
}

struct error *conditions_add(struct conditions *conditions, const char *text)
{
	const size_t length = condition_name_length(text);
	const char *sign = text + length + (text[length] == '!');

	if (*sign != '=' || !sign[1])
		return error_new("'%s' is neither NAME=VALUE nor NAME!=VALUE", text);
	TRY(label_check_name(text, length));
	if (strlen(sign + 1) > LONGEST_LABEL_VALUE)
		return error_new("a label's value is longer than the limit of %d bytes",
				 LONGEST_LABEL_VALUE);
	if (conditions->count == MOST_CONDITIONS)
		return error_new("more than the limit of %d conditions", MOST_CONDITIONS);
	conditions->items[conditions->count++] = text;
	return NULL;
}

static bool conditions_share_name(const char *left, const char *right)
{
	const size_t length = condition_name_length(left);

	return length == condition_name_length(right) && !memcmp(left, right, length);
}

struct error *conditions_replace(struct conditions *where, const struct conditions *instead)
{
	array_for_each(given, instead->items, instead->count)
		vec_keep(condition, where, !conditions_share_name(*condition, *given));
	array_for_each(given, instead->items, instead->count)
		TRY(conditions_add(where, *given));
	return NULL;
}

struct error *parse_moment(const char *text, bool utc, u64 *seconds)
{
	const u64 now = clock_now(CLOCK_REALTIME);
	const struct wall_clock clock = { .zone = utc ? ZONE_UTC : ZONE_OF_READER };
	const char *rest = text;
	struct civil_time civil;
	u64 age;

	tzset();
	if (text_to_duration(text, &age))
		*seconds = (now - MIN(now, age)) / NS_PER_SECOND;
	else if (civil_time_take(&rest, &civil) && !*rest)
		*seconds = civil_time_nearest(&civil, &clock, now - MIN(now, ONE_DAY), now) /
			   NS_PER_SECOND;
	else
		return error_new("'%s' is neither an age such as 90m or 7d, nor a time such as "
				 "14:30 or 2025-03-01T14:30",
				 text);
	*seconds = MIN(*seconds, END_OF_TIME);
	return NULL;
}

/* A day allows for clocks that run on local time. A reader whose own is unset cannot judge. */
u64 first_future_time(void)
{
	const u64 now = clock_now(CLOCK_REALTIME);

	return now / NS_PER_SECOND < FIRST_TRUE_TIME
		       ? END_OF_TIME
		       : MIN((now + ONE_DAY) / NS_PER_SECOND, END_OF_TIME);
}

/* Rows of the future are treated as those of 1970 are: --since alone leaves them out. */
static void settle_future(struct selection *selection)
{
	const u64 future = first_future_time();

	if (selection->since >= FIRST_TRUE_TIME)
		selection->until = MIN(selection->until, future);
	else if (selection->until < END_OF_TIME)
		selection->future = future;
}

static void add_test(struct selection *selection, const struct conditions *where, size_t first)
{
	static const char *const process_labels[] = { "program", "container" };
	struct label_test *test = vec_add(&selection->tests);
	const int length = (int)condition_name_length(where->items[first]);

	array_for_each(name, process_labels, ARRAY_SIZE(process_labels))
		if (conditions_share_name(*name, where->items[first]))
			test->process_label = *name;
	array_for_each(condition, where->items + first, where->count - first) {
		if (!conditions_share_name(*condition, where->items[first]))
			continue;
		if ((*condition)[length] == '=')
			vec_push(&test->wanted, *condition);
		else
			vec_push(&test->unwanted,
				 arena_printf(&selection->arena, "%.*s%s", length, *condition,
					      *condition + length + 1));
	}
}

struct error *selection_init(struct selection *selection, const struct store_question *question)
{
	const struct conditions *where = &question->where;

	*selection = (struct selection){ .until = END_OF_TIME,
					 .future = END_OF_TIME,
					 .keeps_all_labels = question->keeps_all_labels };
	for (size_t i = 0, first; i < where->count; i++) {
		for (first = 0; !conditions_share_name(where->items[first], where->items[i]);)
			first++;
		if (first == i)
			add_test(selection, where, i);
	}
	array_for_each(list, question->kept_names, ARRAY_SIZE(question->kept_names))
		text_split(*list ? *list + (**list == '+') : "", ',', &selection->arena,
			   &selection->kept_names);
	if (question->since)
		TRY(error_wrap(parse_moment(question->since, question->utc, &selection->since),
			       "--since"));
	if (question->until)
		TRY(error_wrap(parse_moment(question->until, question->utc, &selection->until),
			       "--until"));
	if (question->until && selection->since >= selection->until)
		return error_new("--until is not later than --since");
	settle_future(selection);
	return NULL;
}

void selection_free(struct selection *selection)
{
	vec_for_each(test, &selection->tests) {
		vec_free(&test->wanted);
		vec_free(&test->unwanted);
	}
	vec_free(&selection->tests);
	vec_free(&selection->kept_names);
	arena_free(&selection->arena);
}

static bool have_any_in_common(const string_list *left, const string_list *right)
{
	vec_for_each(one, left)
		vec_for_each(other, right)
			if (!strcmp(*one, *other))
				return true;
	return false;
}

static bool is_exempt(const struct label_test *test, const char *event, const string_list *labels)
{
	if (!test->process_label || !is_loss_event(event))
		return false;
	vec_for_each(label, labels)
		if (labels_share_name(*label, test->process_label))
			return false;
	return true;
}

bool selection_admits(const struct selection *selection, const char *event,
		      const string_list *labels)
{
	vec_for_each(test, &selection->tests)
		if ((test->wanted.count && !have_any_in_common(&test->wanted, labels) &&
		     !is_exempt(test, event, labels)) ||
		    have_any_in_common(&test->unwanted, labels))
			return false;
	return true;
}

bool selection_overlaps(const struct selection *selection, u32 first, u32 last)
{
	return (last >= selection->since && first < selection->until) || last >= selection->future;
}

bool selection_keeps(const struct selection *selection, const char *label)
{
	vec_for_each(name, &selection->kept_names)
		if (labels_share_name(*name, label))
			return true;
	return selection->keeps_all_labels;
}
