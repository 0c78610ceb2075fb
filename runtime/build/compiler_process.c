#include "runtime/build/compiler_process.h"

#include "runtime/build/settings.h"
#include "support/files.h"
#include "support/macros.h"
#include "support/spawn.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { DEFAULT_SECONDS = 300, MAX_LOG_BYTES = 16 << 20, POLL_MILLISECONDS = 250 };

struct text {
    char *data;
    size_t size;
    FILE *stream;
};

struct compiler {
    struct child *child;
    int channel; /* its stdin and stdout */
    int errors;  /* its stderr */
    size_t sent;
    struct text reply, log;
};

bool compiler_path(char path[PATH_MAX])
{
    return installed_path("lib/clscope/clscope-cc", path);
}

/* What is preloaded into the program, such as our own layer, has no business in the compiler. */
static const char **compiler_environment(void)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    const char **kept = calloc(count + 1, sizeof *kept);
    for (size_t i = 0, length = 0; kept && i < count; i++)
        if (strncmp(environ[i], "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
            kept[length++] = environ[i];
    return kept;
}

static void close_if_open(int descriptor)
{
    if (descriptor >= 0)
        close(descriptor);
}

/* Sets errno on failure. */
static bool start(struct compiler *compiler, const char *path)
{
    int channel[2] = {-1, -1}, errors[2] = {-1, -1};
    const char **environment = compiler_environment();
    if (environment && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) == 0 &&
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, errors) == 0)
        compiler->child = child_start((const char *[]){path, "--serve", NULL}, environment,
                                      (int[]){channel[1], channel[1], errors[1]});
    int error = errno;
    free(environment);
    close_if_open(channel[1]);
    close_if_open(errors[1]);
    compiler->channel = channel[0];
    compiler->errors = errors[0];
    errno = error;
    return compiler->child;
}

/* Takes what has arrived. Returns false at the end. */
static bool receive(int descriptor, FILE *stream, long limit)
{
    char chunk[16384];
    for (;;) {
        ssize_t count = recv(descriptor, chunk, sizeof chunk, MSG_DONTWAIT);
        if (count <= 0)
            return count < 0 && (errno == EAGAIN || errno == EINTR);
        if (ftell(stream) >= limit)
            return true;
        fwrite(chunk, 1, (size_t)count, stream);
    }
}

static void send_more(struct compiler *compiler, const struct bundle *request)
{
    ssize_t count = send(compiler->channel, request->data + compiler->sent,
                         request->size - compiler->sent, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count > 0)
        compiler->sent += (size_t)count;
}

static uint64_t milliseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

/* Sends the request and takes all that comes back. Returns false if the time runs out first. */
static bool converse(struct compiler *compiler, const struct bundle *request, uint64_t seconds)
{
    struct pollfd ends[] = {{.fd = compiler->channel}, {.fd = compiler->errors, .events = POLLIN}};
    for (uint64_t spent = 0, last = milliseconds_now(); spent < 1000 * seconds;) {
        ends[0].events = POLLIN | (compiler->sent < request->size ? POLLOUT : 0);
        if (poll(ends, ARRAY_LENGTH(ends), POLL_MILLISECONDS) > 0) {
            if (ends[0].revents & POLLOUT)
                send_more(compiler, request);
            bool ended = !receive(compiler->channel, compiler->reply.stream, LONG_MAX);
            if (!receive(compiler->errors, compiler->log.stream, MAX_LOG_BYTES))
                ends[1].fd = -1;
            if (ended)
                return true;
        }
        /* Time during which the program was stopped does not count. */
        uint64_t now = milliseconds_now();
        spent += min_u64(now - last, 2 * POLL_MILLISECONDS);
        last = now;
    }
    return false;
}

static void explain_ending(FILE *log, int status)
{
    if (status >= 0 && WIFSIGNALED(status))
        fprintf(log, "error: clscope-cc crashed: %s\n", strsignal(WTERMSIG(status)));
    else
        fprintf(log, "error: clscope-cc ended without a result\n");
}

/* Returns the reply if a whole one came. */
static struct bundle ask(struct compiler *compiler, const struct bundle *request)
{
    uint64_t seconds = setting_number("CLSCOPE_BUILD_SECONDS", DEFAULT_SECONDS);
    bool in_time = converse(compiler, request, seconds);
    fflush(compiler->reply.stream);
    struct bundle reply = {.data = compiler->reply.data, .size = compiler->reply.size};
    bool whole = bundle_check(&reply);
    if (!whole)
        child_kill(compiler->child);
    int status = child_wait(compiler->child);

    if (whole)
        return reply;
    if (in_time)
        explain_ending(compiler->log.stream, status);
    else
        fprintf(compiler->log.stream,
                "error: the compiler was stopped after %" PRIu64
                " seconds; CLSCOPE_BUILD_SECONDS sets that limit\n",
                seconds);
    return (struct bundle){0};
}

void compiler_run(const struct bundle *request, struct bundle *reply)
{
    struct compiler compiler = {.channel = -1, .errors = -1};
    compiler.reply.stream = open_memstream(&compiler.reply.data, &compiler.reply.size);
    compiler.log.stream = open_memstream(&compiler.log.data, &compiler.log.size);
    *reply = (struct bundle){.failed = !compiler.reply.stream || !compiler.log.stream};

    char path[PATH_MAX] = "clscope-cc";
    bool answered = false;
    if (!reply->failed) {
        if (compiler_path(path) && start(&compiler, path))
            answered = ask(&compiler, request).data;
        else
            fprintf(compiler.log.stream, "error: cannot run %s: %s\n", path, strerror(errno));
    }
    close_if_open(compiler.channel);
    close_if_open(compiler.errors);
    if (compiler.reply.stream)
        fclose(compiler.reply.stream);
    if (compiler.log.stream)
        fclose(compiler.log.stream);

    if (answered)
        *reply = (struct bundle){.data = compiler.reply.data, .size = compiler.reply.size};
    else
        free(compiler.reply.data);
    bundle_add(reply, RECORD_LOG, compiler.log.data, compiler.log.data ? compiler.log.size : 0);
    free(compiler.log.data);
}
