/* A program with CPython in it, which runs the script that it is given. */
#include <Python.h>

__attribute__((noinline)) static int run_script(const char *path)
{
	FILE *script = fopen(path, "r");

	return !script || PyRun_SimpleFile(script, path);
}

int main(int argc, char **argv)
{
	Py_Initialize();
	return run_script(argv[argc - 1]) || Py_FinalizeEx();
}
