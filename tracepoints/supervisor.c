#include "tracepoints/supervisor.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { HALF_BYTES = 16 };

struct notice {
    char secret[HALF_BYTES];
    uint64_t unrecorded_processes, lost_events;
};

static struct supervisor found;

static struct sockaddr_un socket_name(const struct supervisor *supervisor)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "clscope-%.*s", HALF_BYTES,
             supervisor->address);
    return name;
}

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

bool supervisor_open(struct supervisor *supervisor)
{
    uint64_t random[2];
    supervisor->socket = getrandom(random, sizeof random, 0) == sizeof random ? new_socket() : -1;
    if (supervisor->socket < 0)
        return false;
    snprintf(supervisor->address, sizeof supervisor->address, "%016" PRIx64 "%016" PRIx64,
             random[0], random[1]);
    struct sockaddr_un name = socket_name(supervisor);
    return bind(supervisor->socket, (struct sockaddr *)&name, sizeof name) == 0;
}

void supervisor_close(struct supervisor *supervisor, struct ledger *ledger)
{
    if (supervisor->socket < 0)
        return;
    shutdown(supervisor->socket, SHUT_RD);
    struct notice notice;
    for (ssize_t size; (size = recv(supervisor->socket, &notice, sizeof notice, 0)) > 0;) {
        if (size == sizeof notice &&
            memcmp(notice.secret, supervisor->address + HALF_BYTES, HALF_BYTES) == 0) {
            ledger->unrecorded_processes += notice.unrecorded_processes;
            ledger->lost_events += notice.lost_events;
        }
    }
    close(supervisor->socket);
}

void supervisor_find(void)
{
    snprintf(found.address, sizeof found.address, "%s", getenv(SUPERVISOR_VARIABLE) ?: "");
}

void supervisor_tell(uint64_t unrecorded_processes, uint64_t lost_events)
{
    int sender = found.address[0] ? new_socket() : -1;
    if (sender < 0)
        return;
    struct notice notice = {.unrecorded_processes = unrecorded_processes,
                            .lost_events = lost_events};
    memcpy(notice.secret, found.address + HALF_BYTES, HALF_BYTES);
    struct sockaddr_un name = socket_name(&found);
    sendto(sender, &notice, sizeof notice, MSG_NOSIGNAL, (struct sockaddr *)&name, sizeof name);
    close(sender);
}
