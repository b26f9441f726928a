#include "events/target.h"

#include <unistd.h>

#include "base/text.h"
#include "sys/proc.h"

static struct error *resolve_cpus(const char *list, struct target *target)
{
	TRY(online_cpus(&target->online));
	offline_cpus(&target->online, &target->offline);
	if (!list || !strcmp(list, "all"))
		return online_cpus(&target->cpus);
	target->cpus_chosen = true;
	TRY(error_wrap(id_set_parse(list, &target->cpus), "-C"));
	vec_for_each(cpu, &target->cpus)
		if (!id_set_has(&target->online, *cpu))
			return error_new("-C: this machine has no CPU %d online", *cpu);
	return NULL;
}

/* The command is not among them: until it starts, it has our name. */
static struct error *add_named_processes(const char *name, s32 command_pid, id_set *pids)
{
	CLEANUP(id_set_free) id_set all = { 0 };
	bool is_found = false;

	proc_processes(&all);
	vec_for_each(pid, &all) {
		struct target one = { TARGET_PROCESSES, { pid, 1 } };

		if (*pid == getpid() || *pid == command_pid || !proc_has_name(*pid, name) ||
		    target_has_ended(&one))
			continue;
		id_set_add(pids, *pid);
		is_found = true;
	}
	return is_found ? NULL : error_new("no process is named '%s'", name);
}

static bool is_numbers(const char *text)
{
	return !text[strspn(text, "0123456789-, ")];
}

static struct error *parse_processes(const char *list, s32 command_pid, id_set *pids)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE string_list items = { 0 };

	if (is_numbers(list))
		return id_set_parse(list, pids);
	text_split(list, ',', &arena, &items);
	vec_for_each(item, &items)
		TRY(is_numbers(*item) ? id_set_parse(*item, pids)
				      : add_named_processes(*item, command_pid, pids));
	return NULL;
}

static struct error *resolve_tasks(const char *list, enum target_kind kind, s32 command_pid,
				   struct target *target)
{
	const char *option = kind == TARGET_THREADS ? "-t" : "-p";
	struct task_status status;

	target->kind = kind;
	TRY(error_wrap(kind == TARGET_THREADS ? id_set_parse(list, &target->tasks)
					      : parse_processes(list, command_pid, &target->tasks),
		       "%s", option));
	vec_for_each(task, &target->tasks)
		if (!proc_status(*task, &status))
			return error_new("%s: there is no %s %d", option,
					 kind == TARGET_THREADS ? "thread" : "process", *task);
	return NULL;
}

static struct error *resolve(const struct target_options *options, s32 command_pid,
			     struct target *target)
{
	if (!!options->pids + !!options->tids + !!options->user + options->all_cpus > 1)
		return error_new("-p, -t, -u and -a exclude each other");
	TRY(resolve_cpus(options->cpus, target));
	if (options->pids)
		return resolve_tasks(options->pids, TARGET_PROCESSES, command_pid, target);
	if (options->tids)
		return resolve_tasks(options->tids, TARGET_THREADS, command_pid, target);
	if (options->user) {
		target->kind = TARGET_USER;
		return user_id_of(options->user, &target->user);
	}
	if (options->all_threads) {
		target->kind = TARGET_USER;
		target->user = EVERY_USER;
		return NULL;
	}
	if (options->all_cpus || options->cpus || !command_pid)
		target->kind = TARGET_CPUS;
	else
		id_set_add(&target->tasks, command_pid);
	return NULL;
}

struct error *target_resolve(const struct target_options *options, s32 command_pid,
			     struct target *target)
{
	*target = (struct target){ .kind = TARGET_COMMAND };

	struct error *error = resolve(options, command_pid, target);

	if (error)
		target_free(target);
	return error;
}

void target_free(struct target *target)
{
	vec_free(&target->tasks);
	vec_free(&target->cpus);
	vec_free(&target->online);
	vec_free(&target->offline);
}

static void add_threads_of_user(u32 user, id_set *tids)
{
	CLEANUP(id_set_free) id_set pids = { 0 };
	struct task_status status;

	proc_processes(&pids);
	vec_for_each(pid, &pids)
		if (user == EVERY_USER || (proc_status(*pid, &status) && status.user == user))
			proc_threads(*pid, tids);
}

void target_threads(const struct target *target, id_set *tids)
{
	if (target->kind == TARGET_USER)
		add_threads_of_user(target->user, tids);
	vec_for_each(task, &target->tasks) {
		if (target->kind == TARGET_PROCESSES)
			proc_threads(*task, tids);
		else
			id_set_add(tids, *task);
	}
}

static bool any_is_alive(const id_set *tids)
{
	vec_for_each(tid, tids)
		if (proc_is_alive(*tid))
			return true;
	return false;
}

bool target_has_ended(const struct target *target)
{
	CLEANUP(id_set_free) id_set tids = { 0 };

	if (!target->tasks.count || any_is_alive(&target->tasks))
		return false;
	/* A process outlives its first thread. */
	target_threads(target, &tids);
	return !any_is_alive(&tids);
}
