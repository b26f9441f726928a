#include "fleet/clickhouse.h"

#include "base/built_with.h"
#include "base/text.h"
#include "fleet/http.h"

#define HTTP_OK 200
#define LONGEST_COMPLAINT 1000

/*
 * An insert is on every shard once it is answered, a shard that is away is an error, and an error
 * cannot come after the status. A server's limits on a query must fail it, and not cut its result.
 */
#define TARGET                                                                              \
	"/?insert_distributed_sync=1&skip_unavailable_shards=0&wait_end_of_query=1"         \
	"&buffer_size=67108864&read_overflow_mode=throw&result_overflow_mode=throw"         \
	"&group_by_overflow_mode=throw&timeout_overflow_mode=throw&set_overflow_mode=throw" \
	"&join_overflow_mode=throw&transfer_overflow_mode=throw&distinct_overflow_mode=throw"

/* On one line, and without the password, in case a proxy repeats the request. */
static struct error *complaint_of(const struct store *store, struct http_answer *answer)
{
	CLEANUP(buffer_free) struct buffer line = { 0 };
	const char *text = buffer_text(&answer->body), *code = strstr(text, "Code: ");

	while (*text && line.size < LONGEST_COMPLAINT) {
		size_t spaces = strspn(text, " \t\r\n");

		if (*store->password && starts_with(text, store->password)) {
			buffer_string(&line, "***");
			text += strlen(store->password);
		} else {
			buffer_add(&line, spaces ? " " : text, !text[spaces] ? 0 : 1);
			text += spaces ?: 1;
		}
	}

	struct error *error = error_new("HTTP %ld: %s", answer->status, buffer_text(&line));

	error->system_code = code ? -(int)(strtoul(code + strlen("Code: "), NULL, 10) & 0xffff) : 0;
	return error;
}

struct error *clickhouse_run(const struct store *store, struct bytes statement,
			     struct buffer *answer)
{
	AUTO_FREE char *user = xasprintf("X-ClickHouse-User: %s", store->user);
	AUTO_FREE char *key = xasprintf("X-ClickHouse-Key: %s", store->password);
	const char *headers[] = { "Content-Type: application/octet-stream", user, key };
	const struct http_request request = {
		store, TARGET, { headers, 1U + !!*store->user + !!*store->password }, statement
	};
	struct http_answer got = { 0 };
	struct error *error = (BUILT_WITH(fleet) ? curl_post : plain_post)(&request, &got);

	if (!error && got.status != HTTP_OK)
		error = complaint_of(store, &got);
	if (!error && !answer && got.body.size)
		error = complaint_of(store, &got);
	buffer_free(answer ?: &got.body);
	if (answer)
		*answer = got.body;
	return error_wrap(error, "%s", store->name);
}

struct error *clickhouse_runf(const struct store *store, struct buffer *answer, const char *format,
			      ...)
{
	AUTO_FREE char *statement = FORMATTED(format);

	return clickhouse_run(store, bytes_of(statement), answer);
}

struct error *clickhouse_check(const struct store *store)
{
	CLEANUP(buffer_free) struct buffer answer = { 0 };
	struct error *error = clickhouse_runf(
		store, &answer, "SELECT version FROM `%s`.about FORMAT RowBinary", store->database);

	if (error &&
	    (error->system_code == NO_SUCH_TABLE || error->system_code == NO_SUCH_DATABASE)) {
		error_free(error);
		error = error_new("%s: not a store; 'afar fleet init' makes one", store->name);
		error->system_code = NO_SUCH_TABLE;
	}
	if (error)
		return error;
	if (answer.size != sizeof(u32))
		return error_new("%s: does not answer as ClickHouse does", store->name);
	if (load_u32(answer.data, false) == SCHEMA_VERSION)
		return NULL;
	return error_new("%s: has version %" PRIu32
			 " of the schema, and this afar knows version %d",
			 store->name, load_u32(answer.data, false), SCHEMA_VERSION);
}
