/*
 * print_source [-j JOBS] [-l] [-i IMAGE] [-s SECTION] FILE < ADDRESSES
 *
 * Prints a line for each address: its frames, innermost first, as FUNCTION@FILE:LINE between tabs.
 * -l asks for lines alone, and -s makes addresses relative to a section.
 */
#include <err.h>
#include <stdio.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/parallel.h"
#include "support/source_reader.h"

#define MOST_FRAMES 256

struct query {
	u64 address;
	struct buffer answer;
};

struct job {
	struct source_index *index;
	bool lines_only;
	VEC(struct query) queries;
};

static void prepare(void *context, size_t step, unsigned worker UNUSED)
{
	source_index_prepare(((struct job *)context)->index, step);
}

static void answer(void *context, size_t index, unsigned worker UNUSED)
{
	struct job *job = context;
	struct query *query = &job->queries.items[index];
	struct source_frame frames[MOST_FRAMES];
	size_t count = job->lines_only ? source_index_line(job->index, query->address, frames)
				       : source_index_frames(job->index, query->address, frames,
							     MOST_FRAMES);

	for (size_t i = 0; i < count; i++)
		buffer_printf(&query->answer, "%s%s@%s:%u", i ? "\t" : "",
			      frames[i].function ?: "??", frames[i].file ?: "??", frames[i].line);
}

static u64 section_address(const struct elf_file *elf, const char *name)
{
	const struct elf_section *section = elf_find_section(elf, name);

	if (!section)
		errx(EXIT_FAILURE, "there is no section %s", name);
	return section->address;
}

static void read_queries(struct job *job, u64 base)
{
	for (char line[32]; fgets(line, sizeof(line), stdin);)
		vec_add(&job->queries)->address = base + strtoull(line, NULL, 0);
}

int main(int argc, char **argv)
{
	struct job job = { 0 };
	struct elf_file *image = NULL;
	const char *section = NULL;
	unsigned jobs = 1;

	for (int option; (option = getopt(argc, argv, "j:li:s:")) != -1;) {
		if (option == 'j')
			jobs = strtoul(optarg, NULL, 10);
		else if (option == 'l')
			job.lines_only = true;
		else if (option == 's')
			section = optarg;
		else if (option != 'i' || elf_open(optarg, &image))
			errx(EXIT_FAILURE, "bad option");
	}
	if (optind != argc - 1)
		errx(EXIT_FAILURE, "give one file");

	struct source_reader *reader = source_reader_open(argv[optind]);

	job.index = reader->index;
	source_index_set_image(job.index, image);
	read_queries(&job, section ? section_address(reader->elf, section) : 0);
	if (jobs > 1)
		parallel_for(jobs,
			     job.lines_only ? SOURCE_PREPARE_LINE_STEPS : SOURCE_PREPARE_STEPS,
			     prepare, &job);
	parallel_for(jobs, job.queries.count, answer, &job);
	vec_for_each(query, &job.queries) {
		puts(buffer_text(&query->answer));
		buffer_free(&query->answer);
	}
	vec_free(&job.queries);
	source_reader_close(reader);
	if (image)
		elf_close(image);
	return 0;
}
