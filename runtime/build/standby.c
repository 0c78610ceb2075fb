#include "runtime/build/standby.h"

#include "support/affinity.h"
#include "support/thread.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { WAIT_SECONDS = 2, STACK_BYTES = 256 * 1024 };

/* Guards what follows. No other lock is taken under it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct standby {
    struct compiler *compiler; /* NULL when none waits */
    uint64_t inheritance;
    struct timespec deadline;
} standby;
static bool has_watcher;
static unsigned builds;

/* A hash of all that a compiler takes from the program as it starts, and that may change a build.
 */
static uint64_t inheritance_now(const struct toolchain *toolchain)
{
    struct stat folder = {0}, root = {0};
    stat(".", &folder);
    stat("/", &root);
    uint64_t words[] = {toolchain->fingerprint,
                        folder.st_dev,
                        folder.st_ino,
                        root.st_dev,
                        root.st_ino,
                        geteuid(),
                        getegid(),
                        0};
    uint64_t *hash = &words[sizeof words / sizeof words[0] - 1];
    for (char **variable = toolchain->environment; *variable; variable++)
        *hash = *hash * 31 + digest_of(*variable, strlen(*variable)).low;
    return digest_of(words, sizeof words).low;
}

/* Discards the compiler that no build has taken by its deadline. */
static void *watch(void *unused)
{
    pthread_mutex_lock(&lock);
    for (struct timespec awaited = {0}; memcmp(&awaited, &standby.deadline, sizeof awaited) != 0;) {
        awaited = standby.deadline;
        pthread_mutex_unlock(&lock);
        while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &awaited, NULL) == EINTR)
            continue;
        pthread_mutex_lock(&lock);
    }
    struct compiler *compiler = standby.compiler;
    standby.compiler = NULL;
    has_watcher = false;
    pthread_mutex_unlock(&lock);
    if (compiler)
        compiler_discard(compiler);
    return unused;
}

static void start_next(const struct toolchain *toolchain, uint64_t inheritance)
{
    struct compiler *compiler = compiler_start(toolchain, true, NULL);
    pthread_mutex_lock(&lock);
    pthread_t thread;
    if (!has_watcher && thread_start(&thread, "clscope/standby", STACK_BYTES, watch, NULL) == 0) {
        pthread_detach(thread);
        has_watcher = true;
    }
    if (has_watcher && !standby.compiler) {
        standby = (struct standby){.compiler = compiler, .inheritance = inheritance};
        clock_gettime(CLOCK_MONOTONIC, &standby.deadline);
        standby.deadline.tv_sec += WAIT_SECONDS;
        compiler = NULL;
    }
    pthread_mutex_unlock(&lock);
    if (compiler)
        compiler_discard(compiler);
}

static void after_fork_in_child(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    standby.compiler = NULL;
    has_watcher = false;
    builds = 0;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

static bool has_several_cpus(void)
{
    struct cpu_mask cpus;
    cpu_mask_of_thread(0, &cpus);
    return CPU_COUNT_S(sizeof cpus, cpus.sets) > 1;
}

struct compiler *standby_take(const struct toolchain *toolchain)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    uint64_t inheritance = inheritance_now(toolchain);
    pthread_mutex_lock(&lock);
    struct standby taken = standby;
    standby.compiler = NULL;
    bool expects_more = ++builds > 1;
    pthread_mutex_unlock(&lock);

    if (taken.compiler &&
        (taken.inheritance != inheritance || !compiler_is_waiting(taken.compiler))) {
        compiler_discard(taken.compiler);
        taken.compiler = NULL;
    }
    if (!taken.compiler)
        taken.compiler = compiler_start(toolchain, true, NULL);
    if (expects_more && has_several_cpus())
        start_next(toolchain, inheritance);
    return taken.compiler;
}
