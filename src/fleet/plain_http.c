/* HTTP/1.0, whose answers have no chunks and end with the connection. */
#include <arpa/inet.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <strings.h>

#include "fleet/http.h"
#include "sys/clock.h"
#include "sys/kernel_file.h"

#define LONGEST_ANSWER (64 * KIB)
#define POLL_MILLISECONDS 200

union socket_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

static bool parse_numbers(const char *text, u16 port, union socket_address *address)
{
	*address = (union socket_address){ .v4 = { AF_INET, htons(port) } };
	if (inet_pton(AF_INET, text, &address->v4.sin_addr) > 0)
		return true;
	*address = (union socket_address){ .v6 = { AF_INET6, htons(port) } };
	return inet_pton(AF_INET6, text, &address->v6.sin6_addr) > 0;
}

/* A static program cannot use the C library's resolver. */
static struct error *find_address(const struct store *store, union socket_address *address)
{
	if (parse_numbers(store->host, store->port, address))
		return NULL;

	AUTO_FREE char *hosts = kernel_file_text("/etc/hosts");

	for (char *rest = hosts, *line; (line = strsep(&rest, "\n"));) {
		char *place, *words = strsep(&line, "#");
		const char *numbers = strtok_r(words, " \t\r", &place);

		for (const char *name; numbers && (name = strtok_r(NULL, " \t\r", &place));)
			if (!strcasecmp(name, store->host) &&
			    parse_numbers(numbers, store->port, address))
				return NULL;
	}
	return error_new("the board build has no DNS, and /etc/hosts lacks '%s'; give the address "
			 "in numbers",
			 store->host);
}

struct error *plain_check_address(const struct store *store)
{
	union socket_address address;

	if (store->uses_tls)
		return error_new(
			"the board build has no TLS; write to a folder, and have a gateway "
			"run 'afar fleet push'");
	return find_address(store, &address);
}

/* False, with errno, if the time is up. */
static bool await(const struct store *store, int fd, short events, unsigned seconds)
{
	const u64 end = monotonic_now() + seconds * NS_PER_SECOND;

	while (monotonic_now() < MIN(end, store->deadline ?: end))
		if (poll(&(struct pollfd){ fd, events }, 1, POLL_MILLISECONDS) > 0)
			return true;
	errno = ETIMEDOUT;
	return false;
}

/* A connection that is refused shows as the failure of the first write. */
static bool send_all(const struct store *store, int fd, struct bytes bytes, unsigned seconds)
{
	while (bytes.size) {
		if (!await(store, fd, POLLOUT, seconds))
			return false;

		ssize_t sent = send(fd, bytes.data, bytes.size, MSG_NOSIGNAL);

		if (sent < 0 && errno != EAGAIN)
			return false;
		if (sent > 0)
			bytes = (struct bytes){ bytes.data + sent, bytes.size - (size_t)sent };
	}
	return true;
}

static bool receive_all(const struct store *store, int fd, struct buffer *text)
{
	for (ssize_t got = -1; got && text->size < LONGEST_ANSWER;) {
		if (!await(store, fd, POLLIN, store->patience_seconds))
			return false;
		got = recv(fd, buffer_room(text, 4 * KIB), 4 * KIB, 0);
		if (got < 0 && errno != EAGAIN)
			return false;
		text->size += (size_t)MAX(got, 0);
	}
	return true;
}

static struct error *take_status(struct http_answer *answer)
{
	const char *text = buffer_text(&answer->body), *end = strstr(text, "\r\n\r\n");

	if (!end || !starts_with(text, "HTTP/1.") || text[strlen("HTTP/1.0")] != ' ')
		return error_new("the answer is cut off, or is not HTTP");
	answer->status = strtol(text + strlen("HTTP/1.0"), NULL, 10);
	end += strlen("\r\n\r\n");
	answer->body.size -= (size_t)(end - text);
	memmove(answer->body.data, end, answer->body.size);
	return NULL;
}

struct error *plain_post(const struct http_request *request, struct http_answer *answer)
{
	const struct store *store = request->store;
	CLEANUP(buffer_free) struct buffer head = { 0 };
	union socket_address address;

	TRY(find_address(store, &address));
	buffer_printf(&head, "POST %s HTTP/1.0\r\nHost: %s\r\nContent-Length: %zu\r\n",
		      request->target, store->authority, request->body.size);
	vec_for_each(header, &request->headers)
		buffer_printf(&head, "%s\r\n", *header);
	buffer_string(&head, "\r\n");

	CLEANUP(close_variable)
	int fd = socket(address.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0 || (connect(fd, &address.any, sizeof(address)) && errno != EINPROGRESS) ||
	    !send_all(store, fd, buffer_bytes(&head), CONNECT_SECONDS))
		return error_system("connecting");
	if (!send_all(store, fd, request->body, store->patience_seconds))
		return error_system("sending");
	return receive_all(store, fd, &answer->body) ? take_status(answer)
						     : error_system("waiting for the answer");
}
