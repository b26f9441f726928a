#include "generate.h"

static bool takes_next_word(const struct option *option)
{
	return option->value && !option->value_is_attached && !option->value_is_optional;
}

static bool names_folder(const struct option *option)
{
	return option->value && !strcmp(option->value, "DIR");
}

static void add_bash_words(struct buffer *out, const char *variable, option_list options,
			   bool (*is_wanted)(const struct option *))
{
	buffer_printf(out, " %s='", variable);
	vec_for_each(listed, &options) {
		if (is_wanted && !is_wanted(listed->option))
			continue;
		if (listed->letter)
			buffer_printf(out, " -%c", listed->letter);
		if (listed->name)
			buffer_printf(out, " --%s", listed->name);
	}
	buffer_string(out, " '");
}

static void add_bash_cases(struct buffer *out, const struct command *command, const char *path)
{
	option_list options = working_options(command);

	buffer_printf(out, "    %s) commands='", path);
	for_each_subcommand(each, command)
		buffer_printf(out, " %s", (*each)->name);
	buffer_string(out, " '");
	add_bash_words(out, "flags", options, NULL);
	add_bash_words(out, "valued", options, takes_next_word);
	add_bash_words(out, "folders", options, names_folder);
	buffer_string(out, " ;;\n");
	vec_free(&options);
	for_each_subcommand(each, command) {
		AUTO_FREE char *below = xasprintf("%s/%s", path, (*each)->name);

		add_bash_cases(out, *each, below);
	}
}

void bash_completion(struct buffer *out)
{
	buffer_string(out, "_afar_words() {\n  case $1 in\n");
	add_bash_cases(out, program_command(), "afar");
	buffer_string(out, "  esac\n"
			   "}\n"
			   "\n"
			   "_afar() {\n"
			   "  local commands flags valued folders word previous='' path=afar\n"
			   "  local current=${COMP_WORDS[COMP_CWORD]} wanted=()\n"
			   "  _afar_words $path\n"
			   "  for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
			   "    [[ $word != -- ]] || return 0\n"
			   "    if [[ $valued != *\" $previous \"* || ! $previous ]] && [[ "
			   "$commands == *\" $word \"* ]]; then\n"
			   "      _afar_words \"${path}/$word\"\n"
			   "      path+=/$word\n"
			   "    fi\n"
			   "    previous=$word\n"
			   "  done\n"
			   "  if [[ $previous && $folders == *\" $previous \"* ]]; then\n"
			   "    wanted=(-d)\n"
			   "  elif [[ $previous && $valued == *\" $previous \"* ]]; then\n"
			   "    return 0\n"
			   "  elif [[ $current == -* ]]; then\n"
			   "    wanted=(-W \"$flags\")\n"
			   "  else\n"
			   "    wanted=(-W \"$commands\")\n"
			   "  fi\n"
			   "  mapfile -t COMPREPLY < <(compgen \"${wanted[@]}\" -- \"$current\")\n"
			   "}\n"
			   "\n"
			   "complete -o default -o filenames -F _afar afar\n");
}

/* Inside single quotes, for _arguments or _describe. */
static void add_zsh_text(struct buffer *out, const char *text)
{
	for (; *text; text++) {
		if (*text == '\'')
			buffer_string(out, "'\\'");
		else if (strchr("[]:\\", *text))
			buffer_char(out, '\\');
		buffer_char(out, *text);
	}
}

static void add_zsh_option(struct buffer *out, const struct option *option, const char *flag)
{
	bool is_long = flag[1] == '-';
	const char *joint = !option->value            ? ""
			    : takes_next_word(option) ? (is_long ? "=" : "+")
						      : (is_long ? "=-" : "-");

	buffer_printf(out, " \\\n    '*%s%s[", flag, joint);
	add_zsh_text(out, option->help ?: "");
	buffer_char(out, ']');
	if (option->value) {
		buffer_string(out, takes_next_word(option) ? ":" : "::");
		add_zsh_text(out, option->value);
		buffer_string(out, names_folder(option)            ? ":_files -/"
				   : strstr(option->value, "FILE") ? ":_files"
								   : ":");
	}
	buffer_char(out, '\'');
}

static void add_zsh_dispatch(struct buffer *out, const struct command *command, const char *name)
{
	buffer_string(out, " \\\n    '1: :->command' '*:: :->rest' && return\n"
			   "  local commands=(");
	for_each_subcommand(each, command) {
		buffer_printf(out, "\n    '%s:", (*each)->name);
		add_zsh_text(out, (*each)->summary);
		buffer_char(out, '\'');
	}
	buffer_printf(out,
		      "\n  )\n"
		      "  case $state in\n"
		      "    command) _describe command commands ;;\n"
		      "    rest) (( $+functions[%s-$words[1]] )) && %s-$words[1] ;;\n"
		      "  esac\n",
		      name, name);
}

static void add_zsh_functions(struct buffer *out, const struct command *command, const char *name)
{
	option_list options = working_options(command);

	buffer_printf(out, "\n%s() {\n  local context state line\n  _arguments -S", name);
	vec_for_each(listed, &options) {
		AUTO_FREE char *long_flag = xasprintf("--%s", listed->name ?: "");

		if (listed->letter)
			add_zsh_option(out, listed->option, (char[]){ '-', listed->letter, 0 });
		if (listed->name)
			add_zsh_option(out, listed->option, long_flag);
	}
	vec_free(&options);
	if (command->subcommands)
		add_zsh_dispatch(out, command, name);
	else
		buffer_printf(out, " \\\n    '%s'\n",
			      command->options_come_first ? "*::command:_normal" : "*:file:_files");
	buffer_string(out, "}\n");
	for_each_subcommand(each, command) {
		AUTO_FREE char *below = xasprintf("%s-%s", name, (*each)->name);

		add_zsh_functions(out, *each, below);
	}
}

void zsh_completion(struct buffer *out)
{
	buffer_string(out, "#compdef afar\n");
	add_zsh_functions(out, program_command(), "_afar");
	buffer_string(out, "\n_afar \"$@\"\n");
}
