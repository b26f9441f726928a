/* The program's entry: finds the command, runs it, and prints its error. */
#include "cli/terminal.h"
#include "cmd/commands.h"

int main(int argc, char **argv)
{
	int status = EXIT_SUCCESS;
	struct error *error = program_command()->run(argc, argv, &status);

	return terminal_finish(error, status);
}
