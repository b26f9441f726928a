/* One POST to a store's server. The full build has libcurl do it, and a board's does it itself. */
#pragma once

#include "base/buffer.h"
#include "fleet/store.h"

#define CONNECT_SECONDS 10

struct http_request {
	const struct store *store;
	const char *target;  /* "/?database=x" */
	string_list headers; /* without their line ends */
	struct bytes body;
};

struct http_answer {
	long status;
	struct buffer body;
};

/* Neither follows a redirection. */
struct error *curl_post(const struct http_request *request, struct http_answer *answer);
/* Without TLS, for short answers, and to an address in numbers or in /etc/hosts. */
struct error *plain_post(const struct http_request *request, struct http_answer *answer);
/* Whether plain_post() can ever reach the store. */
struct error *plain_check_address(const struct store *store);
