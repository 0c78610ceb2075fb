#include "cli/trace_server.h"

#include "support/files.h"

#include <errno.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_REQUEST_BYTES = 16384, REQUEST_SECONDS = 2, STALLED_SECONDS = 120, BACKLOG = 16 };

int trace_server_listen(uint16_t *port, GError **error)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(*port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener >= 0 &&
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, BACKLOG) == 0 &&
        getsockname(listener, (struct sockaddr *)&address, &size) == 0) {
        *port = ntohs(address.sin_port);
        return listener;
    }
    g_set_error(
        error, G_FILE_ERROR, g_file_error_from_errno(errno),
        "cannot listen on 127.0.0.1:%u: %s. You can open the trace by hand at " PERFETTO_ORIGIN,
        *port, g_strerror(errno));
    if (listener >= 0)
        close(listener);
    return -1;
}

/* Browsers open spare connections and leave them silent, hence the time limit. */
static bool read_request(int connection, char request[MAX_REQUEST_BYTES])
{
    struct timeval limit = {.tv_sec = REQUEST_SECONDS};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    for (size_t length = 0; length < MAX_REQUEST_BYTES - 1;) {
        ssize_t received = read(connection, request + length, MAX_REQUEST_BYTES - 1 - length);
        if (received <= 0)
            return false;
        length += (size_t)received;
        request[length] = 0;
        if (strstr(request, "\r\n\r\n"))
            return true;
    }
    return false;
}

static bool send_head(int connection, const char *status, off_t length)
{
    g_autofree char *head = g_strdup_printf("HTTP/1.1 %s\r\n"
                                            "Access-Control-Allow-Origin: " PERFETTO_ORIGIN "\r\n"
                                            "Access-Control-Allow-Private-Network: true\r\n"
                                            "Cache-Control: no-store\r\n"
                                            "Content-Type: application/octet-stream\r\n"
                                            "Content-Length: %jd\r\n"
                                            "Connection: close\r\n\r\n",
                                            status, (intmax_t)length);
    return write_all(connection, head, strlen(head));
}

static bool send_file(int connection, int file, off_t size)
{
    struct timeval limit = {.tv_sec = STALLED_SECONDS};
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    off_t sent = 0;
    while (sent < size && sendfile(connection, file, &sent, (size_t)(size - sent)) > 0)
        continue;
    return sent == size;
}

/* A page on any site can reach loopback through a name of its own, which shows in Host. */
static bool names_loopback(const char *request)
{
    return !strcasestr(request, "\r\nHost:") ||
           g_regex_match_simple("\r\nHost: *(127\\.0\\.0\\.1|localhost)(:[0-9]+)?\r\n", request,
                                G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* Returns whether the file was fetched. */
static bool answer(int connection, int file, const char *name)
{
    char request[MAX_REQUEST_BYTES];
    if (!read_request(connection, request))
        return false;
    g_auto(GStrv) words = g_strsplit(request, " ", 3);
    struct stat status;
    bool known = words[1] && words[1][0] == '/' && g_str_equal(words[1] + 1, name) &&
                 names_loopback(request) && fstat(file, &status) == 0;
    if (known && g_str_equal(words[0], "GET"))
        return send_head(connection, "200 OK", status.st_size) &&
               send_file(connection, file, status.st_size);
    send_head(connection, known && g_str_equal(words[0], "OPTIONS") ? "200 OK" : "404 Not Found",
              0);
    return false;
}

bool trace_server_run(int listener, int file, const char *name, GError **error)
{
    signal(SIGPIPE, SIG_IGN);
    for (bool fetched = false; !fetched;) {
        int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        if (connection >= 0) {
            fetched = answer(connection, file, name);
            close(connection);
        } else if (errno != EINTR && errno != ECONNABORTED) {
            g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno),
                        "cannot accept a connection: %s", g_strerror(errno));
            return false;
        }
    }
    return true;
}
