#include "fleet/store.h"

#include <ctype.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

#define DEFAULT_PATIENCE_SECONDS 300
#define LARGEST_CREDENTIALS (4 * KIB)
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"
#define ADDRESS_FORM "http[s]://HOST[:PORT]/DATABASE"
#define LONGEST_DATABASE_NAME 128
/* ClickHouse's own defaults. */
#define PLAIN_PORT 8123
#define TLS_PORT 8443

static bool is_address(const char *name)
{
	size_t length = strspn(name, LETTERS);

	return length && starts_with(name + length, "://");
}

bool is_store(const char *name)
{
	AUTO_FREE char *mark = xasprintf("%s/" STORE_MARK, name);

	return is_address(name) || !access(mark, F_OK);
}

/* Gives what follows, or NULL. */
static const char *take_host_and_port(struct store *store, const char *at)
{
	const bool has_brackets = *at == '[';
	const char *host = at + has_brackets;
	size_t length = strspn(host, has_brackets ? DIGITS "abcdefABCDEF:." : LETTERS DIGITS "._-");
	unsigned long port = store->uses_tls ? TLS_PORT : PLAIN_PORT;

	if (!length || (has_brackets && host[length] != ']'))
		return NULL;

	char *end = (char *)host + length + has_brackets;
	const int host_length = (int)(end - at);

	if (*end == ':' && isdigit((u8)end[1]))
		port = strtoul(end + 1, &end, 10);
	store->host = arena_text(&store->arena, host, length);
	store->port = (u16)port;
	store->authority = arena_printf(&store->arena, "%.*s:%lu", host_length, at, port);
	return port && port <= UINT16_MAX ? end : NULL;
}

/* The address is not repeated until it is known to hold no password. */
static struct error *parse_address(struct store *store, const char *name)
{
	if (strpbrk(name, "@?"))
		return error_new("a store's address takes no credentials and no parameters; set "
				 "" STORE_USER_VARIABLE " and " STORE_PASSWORD_VARIABLE
				 ", or name a file in " STORE_CREDENTIALS_VARIABLE);
	store->uses_tls = starts_with(name, "https://");

	const char *rest = store->uses_tls || starts_with(name, "http://")
				   ? take_host_and_port(store, strchr(name, '/') + 2)
				   : NULL;
	size_t length = rest && *rest == '/' ? strspn(++rest, LETTERS DIGITS "_") : 0;

	if (!length || length > LONGEST_DATABASE_NAME || isdigit((u8)*rest) ||
	    rest[length + (rest[length] == '/')])
		return error_new("a store's address is " ADDRESS_FORM
				 ", with letters, digits and _ in the name of the database");
	store->database = arena_text(&store->arena, rest, length);
	return NULL;
}

/* As for rsync, a colon before any slash means another machine. It may precede a password. */
static struct error *check_folder_name(const char *name)
{
	if (name[strcspn(name, ":/")] == ':' && !is_store(name))
		return error_new("the name of the store looks like an address; write " ADDRESS_FORM
				 " for a server, or start with ./ for a folder");
	return *name ? NULL : error_new("the name of the store is empty");
}

static struct error *read_credentials(struct store *store, const char *path)
{
	CLEANUP(file_release) struct file_content content = { 0 };
	struct bytes line, more;

	TRY(file_read(path, LARGEST_CREDENTIALS, &content));
	TRY(text_check_form(path, content.bytes));

	struct lines lines = lines_of(content.bytes);
	char *text = lines_next(&lines, &line)
			     ? arena_text(&store->arena, (const char *)line.data, line.size)
			     : NULL;

	store->user = strsep(&text, ":");
	store->password = text;
	return text && !lines_next(&lines, &more)
		       ? NULL
		       : error_new("%s: must hold one line, USER:PASSWORD", path);
}

static bool fits_in_header(const char *text)
{
	while (*text && !iscntrl((u8)*text))
		text++;
	return !*text;
}

struct error *store_parse(const char *name, struct store *store)
{
	const char *path = getenv(STORE_CREDENTIALS_VARIABLE);

	*store = (struct store){ name, is_address(name), .user = getenv(STORE_USER_VARIABLE) ?: "",
				 .password = getenv(STORE_PASSWORD_VARIABLE) ?: "",
				 .patience_seconds = DEFAULT_PATIENCE_SECONDS };
	if (!store->is_server)
		return check_folder_name(name);
	TRY(parse_address(store, name));
	if (is_known(path) && (*store->user || *store->password))
		return error_new("set either " STORE_CREDENTIALS_VARIABLE
				 ", or " STORE_USER_VARIABLE " and " STORE_PASSWORD_VARIABLE);
	if (is_known(path))
		TRY(error_wrap(read_credentials(store, path), STORE_CREDENTIALS_VARIABLE));
	if (!*store->user && *store->password)
		store->user = "default";
	return fits_in_header(store->user) && fits_in_header(store->password)
		       ? NULL
		       : error_new("the store's credentials hold a control character");
}

void store_free(struct store *store)
{
	arena_free(&store->arena);
}
