#include "tracepoints/supervisor.h"

#include "support/thread.h"
#include "tracepoints/ledger.h"
#include "tracepoints/recording_directory.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* An address is the socket's name and the secret, in hexadecimal, and then the supervisor's user.
 */
enum { WORD_DIGITS = 16, ADDRESS_BYTES = 2 * WORD_DIGITS + 16, PATIENCE_SECONDS = 5 };

struct supervisor {
    const char *directory;
    char address[ADDRESS_BYTES];
    int listener;
    pthread_t thread;
};

struct request {
    char secret[WORD_DIGITS];
    int flags;
    char path[PATH_MAX];
};

/* An error number, and a descriptor if that is 0. */
struct reply {
    int error;
    struct iovec part;
    struct msghdr message;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static char found_address[ADDRESS_BYTES];

static struct cmsghdr *prepare_reply(struct reply *reply)
{
    *reply = (struct reply){.part = {&reply->error, sizeof reply->error},
                            .message = {.msg_iov = &reply->part,
                                        .msg_iovlen = 1,
                                        .msg_control = reply->control,
                                        .msg_controllen = sizeof reply->control}};
    return CMSG_FIRSTHDR(&reply->message);
}

static struct sockaddr_un socket_name(const char *address)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "clscope-%.*s", WORD_DIGITS, address);
    return name;
}

static void limit_waits(int connection)
{
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
}

static int open_private(const char *path, int flags)
{
    return open(path, O_RDWR | O_CLOEXEC | flags, S_IRUSR | S_IWUSR);
}

static bool is_served(const struct supervisor *supervisor, const struct request *request)
{
    size_t length = strlen(supervisor->directory);
    if (memcmp(request->secret, supervisor->address + WORD_DIGITS, WORD_DIGITS) != 0 ||
        !memchr(request->path, '\0', sizeof request->path) ||
        strncmp(request->path, supervisor->directory, length) != 0)
        return false;
    return strcmp(request->path + length, "/" LEDGER_FILE_NAME) == 0 ||
           fnmatch("/*" RECORDING_SUFFIX, request->path + length, FNM_PATHNAME) == 0;
}

static void serve_one(const struct supervisor *supervisor, int connection)
{
    struct request request;
    limit_waits(connection);
    if (recv(connection, &request, sizeof request, 0) != sizeof request ||
        !is_served(supervisor, &request))
        return;
    struct reply reply;
    struct cmsghdr *attached = prepare_reply(&reply);
    int file = open_private(request.path, O_NOFOLLOW | (request.flags & (O_CREAT | O_EXCL)));
    if (file < 0) {
        reply.error = errno;
        reply.message.msg_controllen = 0;
    }
    *attached = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(attached), &file, sizeof file);
    sendmsg(connection, &reply.message, MSG_NOSIGNAL);
    if (file >= 0)
        close(file);
}

static void *serve(void *data)
{
    const struct supervisor *supervisor = data;
    for (;;) {
        int connection =
            TEMP_FAILURE_RETRY(accept4(supervisor->listener, NULL, NULL, SOCK_CLOEXEC));
        if (connection < 0)
            return NULL;
        serve_one(supervisor, connection);
        close(connection);
    }
}

struct supervisor *supervisor_start(const char *directory)
{
    uint64_t random[2];
    struct supervisor *supervisor =
        getrandom(random, sizeof random, 0) == sizeof random ? malloc(sizeof *supervisor) : NULL;
    if (!supervisor)
        return NULL;
    supervisor->directory = directory;
    snprintf(supervisor->address, sizeof supervisor->address, "%016" PRIx64 "%016" PRIx64 "%u",
             random[0], random[1], geteuid());
    struct sockaddr_un name = socket_name(supervisor->address);
    int listener = supervisor->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (listener >= 0 && bind(listener, (struct sockaddr *)&name, sizeof name) == 0 &&
        listen(listener, SOMAXCONN) == 0 &&
        thread_start(&supervisor->thread, "supervisor", 0, serve, supervisor) == 0)
        return supervisor;
    if (listener >= 0)
        close(listener);
    free(supervisor);
    return NULL;
}

const char *supervisor_address(const struct supervisor *supervisor)
{
    return supervisor->address;
}

void supervisor_stop(struct supervisor *supervisor)
{
    if (!supervisor)
        return;
    shutdown(supervisor->listener, SHUT_RDWR);
    pthread_join(supervisor->thread, NULL);
    close(supervisor->listener);
    free(supervisor);
}

void supervisor_find(void)
{
    const char *address = getenv(SUPERVISOR_VARIABLE) ?: "";
    if (strlen(address) > (size_t)2 * WORD_DIGITS)
        snprintf(found_address, sizeof found_address, "%s", address);
}

/* Once the supervisor has ended, another user could take its socket's name. */
static bool reach_supervisor(int connection)
{
    struct sockaddr_un name = socket_name(found_address);
    struct ucred peer;
    limit_waits(connection);
    return TEMP_FAILURE_RETRY(connect(connection, (struct sockaddr *)&name, sizeof name)) == 0 &&
           getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
           peer.uid == strtoul(found_address + (size_t)2 * WORD_DIGITS, NULL, 10);
}

int supervised_open(const char *path, int flags)
{
    int file = open_private(path, flags), error = errno;
    if (file >= 0 || error == EEXIST || !found_address[0])
        return file;
    struct request request = {.flags = flags};
    memcpy(request.secret, found_address + WORD_DIGITS, WORD_DIGITS);
    snprintf(request.path, sizeof request.path, "%s", path);
    struct reply reply;
    const struct cmsghdr *attached = prepare_reply(&reply);
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (connection >= 0 && reach_supervisor(connection) &&
        TEMP_FAILURE_RETRY(send(connection, &request, sizeof request, MSG_NOSIGNAL)) > 0 &&
        TEMP_FAILURE_RETRY(recvmsg(connection, &reply.message, MSG_CMSG_CLOEXEC)) > 0) {
        error = reply.error ?: EMFILE;
        if (attached->cmsg_len == CMSG_LEN(sizeof file))
            memcpy(&file, CMSG_DATA(attached), sizeof file);
    }
    if (connection >= 0)
        close(connection);
    errno = error;
    return file;
}
