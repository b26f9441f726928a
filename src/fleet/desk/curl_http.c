#include <curl/curl.h>

#include "base/library.h"
#include "base/names.h"
#include "base/text.h"
#include "fleet/http.h"
#include "sys/clock.h"

#define CURL_FUNCTIONS(F)     \
	F(curl_easy_init)     \
	F(curl_easy_setopt)   \
	F(curl_easy_perform)  \
	F(curl_easy_getinfo)  \
	F(curl_easy_cleanup)  \
	F(curl_easy_strerror) \
	F(curl_slist_append)  \
	F(curl_slist_free_all)

/* The header makes macros of these two, which would not fit after a dot. */
#undef curl_easy_setopt
#undef curl_easy_getinfo

struct curl_library {
	CURL_FUNCTIONS(LIBRARY_POINTER)
};

static size_t take_part(char *data, size_t size, size_t count, void *body)
{
	buffer_add(body, data, size * count);
	return size * count;
}

static int is_past_deadline(void *context, curl_off_t to_get UNUSED, curl_off_t got UNUSED,
			    curl_off_t to_send UNUSED, curl_off_t sent UNUSED)
{
	const struct store *store = context;

	return store->deadline && monotonic_now() > store->deadline;
}

static bool is_loopback(const char *host)
{
	return is_among(host, NAMES("localhost", "::1")) || starts_with(host, "127.");
}

/* libcurl checks certificates and host names unless it is told otherwise. */
static void set_options(const struct curl_library *curl, CURL *transfer,
			const struct http_request *request)
{
	const struct store *store = request->store;
	const char *authorities = getenv("SSL_CERT_FILE");
	AUTO_FREE char *url = xasprintf("%s://%s%s", store->uses_tls ? "https" : "http",
					store->authority, request->target);

	curl->curl_easy_setopt(transfer, CURLOPT_URL, url);
	curl->curl_easy_setopt(transfer, CURLOPT_POSTFIELDSIZE_LARGE,
			       (curl_off_t)request->body.size);
	curl->curl_easy_setopt(transfer, CURLOPT_POSTFIELDS, request->body.data);
	curl->curl_easy_setopt(transfer, CURLOPT_WRITEFUNCTION, take_part);
	curl->curl_easy_setopt(transfer, CURLOPT_NOSIGNAL, 1L);
	curl->curl_easy_setopt(transfer, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
	curl->curl_easy_setopt(transfer, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl->curl_easy_setopt(transfer, CURLOPT_LOW_SPEED_TIME, (long)store->patience_seconds);
	curl->curl_easy_setopt(transfer, CURLOPT_XFERINFOFUNCTION, is_past_deadline);
	curl->curl_easy_setopt(transfer, CURLOPT_XFERINFODATA, store);
	curl->curl_easy_setopt(transfer, CURLOPT_NOPROGRESS, 0L);
	if (is_known(authorities)) {
		curl->curl_easy_setopt(transfer, CURLOPT_CAINFO, authorities);
		/* Or the system's folder of authorities would be trusted beside the file. */
		curl->curl_easy_setopt(transfer, CURLOPT_CAPATH, NULL);
	}
	if (is_loopback(store->host))
		curl->curl_easy_setopt(transfer, CURLOPT_PROXY, "");
}

struct error *curl_post(const struct http_request *request, struct http_answer *answer)
{
	char reason[CURL_ERROR_SIZE] = "";
	struct curl_library curl;

	TRY(library_load("libcurl.so.4", CURL_FUNCTIONS(LIBRARY_NAME), &curl));

	CURL *transfer = curl.curl_easy_init();

	if (!transfer)
		return error_new("libcurl does not start");

	/* Or libcurl would wait for leave to send a large body. */
	struct curl_slist *headers = curl.curl_slist_append(NULL, "Expect:");

	vec_for_each(header, &request->headers)
		headers = curl.curl_slist_append(headers, *header);
	set_options(&curl, transfer, request);
	curl.curl_easy_setopt(transfer, CURLOPT_HTTPHEADER, headers);
	curl.curl_easy_setopt(transfer, CURLOPT_WRITEDATA, &answer->body);
	curl.curl_easy_setopt(transfer, CURLOPT_ERRORBUFFER, reason);

	CURLcode result = curl.curl_easy_perform(transfer);

	curl.curl_easy_getinfo(transfer, CURLINFO_RESPONSE_CODE, &answer->status);
	curl.curl_easy_cleanup(transfer);
	curl.curl_slist_free_all(headers);
	return result ? error_new("%s", *reason ? reason : curl.curl_easy_strerror(result)) : NULL;
}
