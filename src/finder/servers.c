#include "finder/servers.h"

#include <dirent.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/file.h"
#include "base/library.h"
#include "base/once.h"
#include "base/text.h"
#include "sys/clock.h"

#define DEFAULT_PATIENCE_SECONDS 10
/* A transfer must bring this much in each such wait, as debuginfod's own rule has it. */
#define LEAST_PROGRESS (100 * KIB)

/* libcurl's words before an HTTP status, which the library's log repeats for each server. */
#define BEFORE_STATUS "returned error: "
/* What that log says of a transfer that ended well. */
#define WENT_WELL "server response No error"
#define HTTP_OK 200
#define HTTP_NOT_FOUND 404
#define HTTP_GONE 410
#define HTTP_FIRST_SERVER_ERROR 500
#define CHECK_SERVER "check the server, and any proxy or login in front of it"
#define WRONG_FILE "the server sent a wrong file"
#define NOT_FROM_THERE "not asked, as the debug file is not from there"

/* In a build's folder of the cache. debuginfod expires files whose names start with "source". */
#define ORIGIN_FILE "source-server"

#define CLIENT_FUNCTIONS(F)           \
	F(debuginfod_begin)           \
	F(debuginfod_end)             \
	F(debuginfod_find_debuginfo)  \
	F(debuginfod_find_executable) \
	F(debuginfod_find_source)     \
	F(debuginfod_get_url)         \
	F(debuginfod_set_verbose_fd)  \
	F(debuginfod_set_progressfn)

struct client_library {
	CLIENT_FUNCTIONS(LIBRARY_POINTER)
};

struct servers {
	char *urls, *cache;
	u64 patience_seconds; /* 0 for no limit */
	struct warnings *warnings;
	download_watcher *watcher;
	void *context;

	struct once loaded;
	struct client_library library;
	atomic_bool has_warned;
	_Atomic(const char *) given_up_until; /* NULL, or what must be done before asking again */

	pthread_rwlock_t environment; /* the library reads its list of servers for each transfer */

	pthread_mutex_t lock; /* for the rest */
	unsigned transfers;
	u64 bytes;
	VEC(debuginfod_client *) idle_clients; /* each keeps its connections open */
	struct interner
		served_dwarf; /* the whole build ids of the files with DWARF that were given out */
};

struct transfer {
	struct servers *servers;
	const char *entry;       /* the build's folder in the cache */
	const char *only_server; /* or NULL for all */
	u64 bytes, bytes_at_progress;
	u64 time_of_progress;
	bool was_cancelled;
	long failed_status; /* an HTTP status that does not say that the file is absent; or 0 */
};

/* The progress function gets only the client, and needs the library to get anything from that. */
static _Thread_local struct transfer *current_transfer;

/* By the rules of debuginfod-client-config(7). */
static char *cache_folder(void)
{
	const char *chosen = getenv(DEBUGINFOD_CACHE_PATH_ENV_VAR), *home = getenv("HOME") ?: "";
	const char *caches = getenv("XDG_CACHE_HOME");

	if (chosen)
		return xstrdup(chosen);

	AUTO_FREE char *old = xasprintf("%s/.debuginfod_client_cache", home);

	if (!access(old, F_OK))
		return xstrdup(old);
	return is_known(caches) ? xasprintf("%s/debuginfod_client", caches)
				: xasprintf("%s/.cache/debuginfod_client", home);
}

/* As in debuginfod's own clients, zero or less means no limit. */
static u64 patience_seconds(void)
{
	const char *timeout = getenv(DEBUGINFOD_TIMEOUT_ENV_VAR) ?: "";
	char *end;
	long seconds = strtol(timeout, &end, 10);

	return end == timeout ? DEFAULT_PATIENCE_SECONDS : (u64)MAX(seconds, 0);
}

struct servers *servers_new(struct warnings *warnings, download_watcher *watcher, void *context)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR) ?: "";

	urls += strspn(urls, " ");
	if (!*urls)
		return NULL;

	struct servers *servers = NEW(struct servers);

	*servers = (struct servers){ .urls = xstrdup(urls),
				     .cache = cache_folder(),
				     .patience_seconds = patience_seconds(),
				     .warnings = warnings,
				     .watcher = watcher,
				     .context = context };
	while (ends_with(servers->urls, " "))
		*strrchr(servers->urls, ' ') = '\0';
	pthread_rwlock_init(&servers->environment, NULL);
	return servers;
}

void servers_free(struct servers *servers)
{
	if (!servers)
		return;
	vec_for_each(client, &servers->idle_clients)
		servers->library.debuginfod_end(*client);
	vec_free(&servers->idle_clients);
	interner_free(&servers->served_dwarf);
	pthread_rwlock_destroy(&servers->environment);
	free(servers->urls);
	free(servers->cache);
	free(servers);
}

static void count(struct servers *servers, int transfers, u64 bytes)
{
	GUARD(&servers->lock);
	servers->transfers += (unsigned)transfers;
	servers->bytes += bytes;
	if (servers->watcher)
		servers->watcher(servers->context, servers->transfers, servers->bytes);
}

/* Called at least once a second. Anything but 0 cancels the transfer. */
static int watch_transfer(debuginfod_client *client UNUSED, long bytes, long total UNUSED)
{
	struct transfer *transfer = current_transfer;
	struct servers *servers = transfer->servers;
	u64 now = monotonic_now();

	if (bytes > 0 && (u64)bytes > transfer->bytes) {
		count(servers, 0, (u64)bytes - transfer->bytes);
		transfer->bytes = (u64)bytes;
	}
	if (transfer->bytes - transfer->bytes_at_progress >= LEAST_PROGRESS) {
		transfer->bytes_at_progress = transfer->bytes;
		transfer->time_of_progress = now;
	}
	transfer->was_cancelled |=
		(servers->patience_seconds &&
		 (now - transfer->time_of_progress) / NS_PER_SECOND >= servers->patience_seconds) ||
		(servers->given_up_until && !transfer->bytes_at_progress);
	return transfer->was_cancelled;
}

static void warn_once(struct servers *servers, const char *reason, const char *remedy)
{
	if (!atomic_exchange(&servers->has_warned, true))
		warnings_add(servers->warnings,
			     "debuginfod at %s: %s, so some names may be missing; %s",
			     servers->urls, reason, remedy);
}

static void load_library(struct servers *servers)
{
	if (!once_begin(&servers->loaded))
		return;

	struct error *error = library_load("libdebuginfod.so.1", CLIENT_FUNCTIONS(LIBRARY_NAME),
					   &servers->library);

	if (error) {
		servers->given_up_until = "install libdebuginfod";
		warnings_add_error(servers->warnings, error_wrap(error, DEBUGINFOD_URLS_ENV_VAR));
	}
	once_end(&servers->loaded);
}

static debuginfod_client *take_client(struct servers *servers)
{
	debuginfod_client *client = NULL;

	GUARD(&servers->lock);
	if (servers->idle_clients.count)
		client = servers->idle_clients.items[--servers->idle_clients.count];
	else if ((client = servers->library.debuginfod_begin()))
		servers->library.debuginfod_set_progressfn(client, watch_transfer);
	return client;
}

/* The library reports HTTP errors and empty answers as missing files. Only its log differs. */
static long find_failed_status(int log)
{
	char text[16 * KIB];
	ssize_t size = pread(log, text, sizeof(text) - 1, 0);

	text[MAX(size, 0)] = '\0';
	for (char *at = text; (at = strstr(at, BEFORE_STATUS));) {
		long status = strtol(at + strlen(BEFORE_STATUS), &at, 10);

		if (status && status != HTTP_NOT_FOUND && status != HTTP_GONE)
			return status;
	}
	return strstr(text, WENT_WELL) ? HTTP_OK : 0;
}

static void remember_origin(const char *entry, const char *url)
{
	AUTO_FREE char *path = xasprintf("%s/" ORIGIN_FILE, entry);
	CLEANUP(atomic_file_free) struct atomic_file origin = { 0 };
	struct error *error = atomic_file_open_private(&origin, path);

	buffer_string(&origin.text, url);
	error_free(error ?: atomic_file_publish(&origin));
}

/*
 * The server of the list that a build's debug file came from, for the caller to free; or NULL.
 * If another program fetched the file, only a list of one leaves no doubt.
 */
static char *origin_of(const struct servers *servers, const char *entry)
{
	AUTO_FREE char *path = xasprintf("%s/" ORIGIN_FILE, entry);
	CLEANUP(file_release) struct file_content url = { 0 };

	if (!succeeded(file_read(path, PATH_MAX, &url)))
		return strchr(servers->urls, ' ') ? NULL : xstrdup(servers->urls);
	for (const char *each = servers->urls; *each; each += strspn(each, " ")) {
		int length = (int)strcspn(each, " ");
		AUTO_FREE char *start =
			xasprintf("%.*s/buildid/", length - (each[length - 1] == '/'), each);

		if (starts_with((const char *)url.bytes.data, start))
			return xasprintf("%.*s", length, each);
		each += length;
	}
	return NULL;
}

/* Gives a descriptor, or a negative errno. */
static int find_file(const struct transfer *transfer, debuginfod_client *client,
		     const struct served_request *request, char **path)
{
	struct servers *servers = transfer->servers;
	const struct client_library *library = &servers->library;
	const u8 *id = request->id.data;
	int size = (int)request->id.size, fd;

	/* Only commands read sources, so the environment of a library's host is never changed. */
	if (request->kind == SERVED_SOURCE) {
		pthread_rwlock_wrlock(&servers->environment);
		fd = setenv(DEBUGINFOD_URLS_ENV_VAR, transfer->only_server, true)
			     ? -ENOMEM
			     : library->debuginfod_find_source(client, id, size,
							       request->source_path, path);
		setenv(DEBUGINFOD_URLS_ENV_VAR, servers->urls, true);
	} else {
		pthread_rwlock_rdlock(&servers->environment);
		fd = request->kind == SERVED_EXECUTABLE
			     ? library->debuginfod_find_executable(client, id, size, path)
			     : library->debuginfod_find_debuginfo(client, id, size, path);
	}
	pthread_rwlock_unlock(&servers->environment);

	const char *url = library->debuginfod_get_url(client);

	if (fd >= 0 && url && request->kind == SERVED_DEBUG_FILE)
		remember_origin(transfer->entry, url);
	return fd;
}

/* Gives 0 or an errno. */
static int run_transfer(struct transfer *transfer, const struct served_request *request,
			char **path)
{
	struct servers *servers = transfer->servers;
	const struct client_library *library = &servers->library;
	debuginfod_client *client = take_client(servers);

	if (!client)
		return ENOMEM;

	/* A user who asks for the log gets it, and with it the status. */
	int log = getenv(DEBUGINFOD_VERBOSE_ENV_VAR) ? -1 : memfd_create("log", MFD_CLOEXEC);

	if (log >= 0)
		library->debuginfod_set_verbose_fd(client, log);
	current_transfer = transfer;
	count(servers, 1, 0);

	int fd = find_file(transfer, client, request, path);

	count(servers, -1, 0);
	current_transfer = NULL;
	if (log >= 0) {
		library->debuginfod_set_verbose_fd(client, -1);
		transfer->failed_status = fd == -ENOENT ? find_failed_status(log) : 0;
		close(log);
	}

	pthread_mutex_lock(&servers->lock);
	vec_push(&servers->idle_clients, client);
	pthread_mutex_unlock(&servers->lock);
	if (fd >= 0)
		close(fd);
	return fd < 0 ? -fd : 0;
}

/*
 * The library remembers a miss as an empty file for ten minutes, and before 0.189 takes a cancelled
 * transfer for a miss, as it does any HTTP error. The next run would then neither ask nor warn.
 */
static void forget_misses(const char *entry)
{
	DIR *listing = opendir(entry);
	struct stat status;

	if (!listing)
		return;
	for (struct dirent *file; (file = readdir(listing));)
		if (!fstatat(dirfd(listing), file->d_name, &status, AT_SYMLINK_NOFOLLOW) &&
		    S_ISREG(status.st_mode) && !status.st_size)
			unlinkat(dirfd(listing), file->d_name, 0);
	closedir(listing);
}

static struct served_file fail(struct servers *servers, const char *reason, const char *refusal,
			       const char *remedy)
{
	warn_once(servers, reason, remedy);
	return (struct served_file){ .refusal = refusal, .remedy = remedy };
}

static struct served_file explain_status(struct servers *servers, long status)
{
	AUTO_FREE char *reason = xasprintf("it answered with HTTP status %ld", status);

	if (status == HTTP_OK)
		return fail(servers, "its answer is empty", WRONG_FILE, CHECK_SERVER);
	if (status >= HTTP_FIRST_SERVER_ERROR)
		return fail(servers, reason, "the server failed",
			    "try again later, or look at the server's log");
	return fail(servers, reason, "the server refused the request", CHECK_SERVER);
}

static struct served_file explain_failure(struct servers *servers, int code)
{
	if (code == ENOENT)
		return (struct served_file){ .refusal = "not on the server" };
	if (code == EFBIG)
		return (struct served_file){ .refusal = "larger than " DEBUGINFOD_MAXSIZE_ENV_VAR,
					     .remedy = "raise " DEBUGINFOD_MAXSIZE_ENV_VAR };
	if (code == ETIME && servers->patience_seconds) {
		AUTO_FREE char *reason = xasprintf("gave up after waiting for %" PRIu64 " s",
						   servers->patience_seconds);
		struct served_file file =
			fail(servers, reason, "the server is too slow",
			     "raise DEBUGINFOD_TIMEOUT, or unset DEBUGINFOD_URLS");

		servers->given_up_until = file.remedy;
		return file;
	}

	struct served_file file = fail(servers, strerror(code), "the server cannot be reached",
				       "correct or unset DEBUGINFOD_URLS");

	/* Such a failure comes quickly, and another server of the list may be well. */
	if (!strchr(servers->urls, ' '))
		servers->given_up_until = file.remedy;
	return file;
}

/* The folder of a build in debuginfod's cache. */
static char *cache_entry(const struct servers *servers, struct bytes id)
{
	struct buffer path = { 0 };

	buffer_printf(&path, "%s/", servers->cache);
	for (size_t i = 0; i < id.size; i++)
		buffer_printf(&path, "%02x", id.data[i]);
	buffer_text(&path);
	return path.data;
}

static struct served_file ask(struct servers *servers, const struct served_request *request)
{
	AUTO_FREE char *entry = cache_entry(servers, request->id);
	AUTO_FREE char *cached = xasprintf(
		"%s/%s", entry, request->kind == SERVED_EXECUTABLE ? "executable" : "debuginfo");
	struct served_file file = { 0 };
	struct stat status;

	/* This spares a run that has all its files the loading of the library. */
	if (request->kind != SERVED_SOURCE && !stat(cached, &status) && status.st_size)
		return (struct served_file){ xstrdup(cached) };
	load_library(servers);
	if (servers->given_up_until)
		return (struct served_file){ .refusal = "not asked, after an earlier failure",
					     .remedy = servers->given_up_until };

	AUTO_FREE char *origin = request->kind == SERVED_SOURCE ? origin_of(servers, entry) : NULL;

	if (request->kind == SERVED_SOURCE && !origin)
		return (struct served_file){ .refusal = NOT_FROM_THERE };

	struct transfer transfer = { servers, entry, origin, .time_of_progress = monotonic_now() };
	int code = run_transfer(&transfer, request, &file.path);

	if (code && transfer.was_cancelled) {
		forget_misses(entry);
		code = ETIME;
	}
	if (code == ENOENT && transfer.failed_status) {
		forget_misses(entry);
		return explain_status(servers, transfer.failed_status);
	}
	return code ? explain_failure(servers, code) : file;
}

/* The library caches whatever it is sent, so a wrong file has to be taken out again. */
static struct error *ask_and_check(struct servers *servers, const struct served_request *request,
				   struct served_file *file)
{
	CLEANUP(buffer_free) struct buffer dwarf_id = { 0 };

	*file = ask(servers, request);

	struct error *wrong = file->path ? served_file_check(request, file->path, &dwarf_id) : NULL;

	if (wrong) {
		unlink(file->path);
		free(file->path);
		*file = (struct served_file){ .refusal = WRONG_FILE, .remedy = CHECK_SERVER };
	} else if (dwarf_id.size) {
		pthread_mutex_lock(&servers->lock);
		interner_add(&servers->served_dwarf, dwarf_id.data, dwarf_id.size);
		pthread_mutex_unlock(&servers->lock);
	}
	return wrong;
}

/* No bytes unless DWARF of that build was served. */
static struct bytes whole_id_of_served_dwarf(struct servers *servers, struct bytes id)
{
	struct build_id wanted = build_id_from(id);
	struct bytes found = { 0 };

	GUARD(&servers->lock);
	vec_for_each(whole, &servers->served_dwarf.keys) {
		struct build_id served = build_id_from(*whole);

		if (build_id_equal(&served, &wanted))
			found = *whole;
	}
	return found;
}

struct served_file servers_fetch(struct servers *servers, struct served_request request)
{
	struct served_file file;

	if (request.kind == SERVED_SOURCE)
		request.id = whole_id_of_served_dwarf(servers, request.id);
	if (!request.id.size)
		return (struct served_file){ .refusal = NOT_FROM_THERE };

	struct error *wrong = ask_and_check(servers, &request, &file);

	/* The first may have been cached by an earlier run, or by another program. */
	if (wrong) {
		error_free(wrong);
		wrong = ask_and_check(servers, &request, &file);
	}
	if (wrong) {
		AUTO_FREE char *reason = xasprintf("its answer %s", wrong->message);

		warn_once(servers, reason, CHECK_SERVER);
	}
	error_free(wrong);
	return file;
}
