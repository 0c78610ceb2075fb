/* A process cloned with no exit signal is hidden from SIGCHLD and wait(), but exec undoes that. So
 * a go-between, which never execs, starts the child and waits for it. It shares the program's
 * memory, so that starting it costs the same however large the program is. */
#include "support/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* glibc's clone under its other name, which neither sanitizers nor LTTng's fork helper wrap. */
int unwrapped_clone(int (*run)(void *), void *stack, int flags, void *argument,
                    ...) __asm__("__clone");

struct child {
    const char *const *argv;
    char *const *environment;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    pid_t go_between; /* 0 when there is none */
    pid_t process;
    int starting; /* a futex, cleared once `error` is known or the go-between is gone */
    int error;
    int status;
    _Alignas(16) char stack[64 * 1024];
};

static int spawn(struct child *child)
{
    return posix_spawn(&child->process, child->argv[0], &child->actions, &child->attributes,
                       (char *const *)child->argv, child->environment);
}

/* It borrows the starting thread's thread-local storage, so once that thread runs again it may
 * make only plain system calls that succeed. */
__attribute__((no_sanitize("address", "thread", "undefined"), no_stack_protector)) static int
run_go_between(void *argument)
{
    struct child *child = argument;
    syscall(SYS_prctl, PR_SET_NAME, GO_BETWEEN_NAME);
    /* Were SIGCHLD ignored, the status would be lost. All zeros is the kernel's default action. */
    static const long default_action[4];
    syscall(SYS_rt_sigaction, SIGCHLD, default_action, NULL, sizeof(long));
    int error = child->error = spawn(child);
    closefrom(0);

    __atomic_store_n(&child->starting, 0, __ATOMIC_RELEASE);
    syscall(SYS_futex, &child->starting, FUTEX_WAKE, 1);
    if (!error)
        syscall(SYS_wait4, child->process, &child->status, 0, NULL);
    return (int)syscall(SYS_exit, 0);
}

static int spawn_hidden(struct child *child)
{
    /* Valgrind ends a program that clones in a way that it does not know. */
    const char *preloaded = getenv("LD_PRELOAD");
    if (preloaded && strstr(preloaded, "/vgpreload_"))
        return spawn(child);

    child->starting = 1;
    child->error = ECHILD;
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pid_t go_between =
        unwrapped_clone(run_go_between, child->stack + sizeof child->stack,
                        CLONE_VM | CLONE_CHILD_CLEARTID, child, NULL, NULL, &child->starting);
    if (go_between > 0) {
        while (__atomic_load_n(&child->starting, __ATOMIC_ACQUIRE))
            syscall(SYS_futex, &child->starting, FUTEX_WAIT, 1, NULL);
        child->go_between = go_between;
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);

    /* Emulators such as qemu-user refuse these flags. A visible child is better than none. */
    return go_between > 0 ? child->error : spawn(child);
}

/* `copies` keep the descriptors clear of 0 to 2, where one could overwrite another. */
static int plan_descriptors(posix_spawn_file_actions_t *actions, const int descriptors[3],
                            int copies[3])
{
    for (int i = 0; i < 3; i++) {
        if (descriptors[i] >= 0) {
            copies[i] = fcntl(descriptors[i], F_DUPFD_CLOEXEC, 3);
            if (copies[i] < 0 && errno != EBADF)
                return errno;
        }
        int error = copies[i] >= 0
                        ? posix_spawn_file_actions_adddup2(actions, copies[i], i)
                        : posix_spawn_file_actions_addopen(actions, i, "/dev/null", O_RDWR, 0);
        if (error)
            return error;
    }
    return posix_spawn_file_actions_addclosefrom_np(actions, 3);
}

static void plan_attributes(posix_spawnattr_t *attributes)
{
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_init(attributes);
    posix_spawnattr_setsigdefault(attributes, &all);
    posix_spawnattr_setsigmask(attributes, &none);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK |
                                             POSIX_SPAWN_SETPGROUP);
}

/* What is preloaded into the program, such as our own layer, has no business in a child. */
char **child_environment(void)
{
    size_t count = 0, bytes = 0;
    while (environ && environ[count])
        bytes += strlen(environ[count++]) + 1;
    char **kept = calloc(1, (count + 1) * sizeof *kept + bytes);
    if (!kept)
        return NULL;
    char *text = (char *)(kept + count + 1);
    for (size_t i = 0, length = 0; i < count; i++) {
        if (strncmp(environ[i], "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0) {
            kept[length++] = text;
            text = stpcpy(text, environ[i]) + 1;
        }
    }
    return kept;
}

struct child *child_start(const char *const *argv, const int descriptors[3])
{
    char **environment = child_environment();
    struct child *child = environment ? child_start_in(argv, descriptors, environment) : NULL;
    free(environment);
    return child;
}

struct child *child_start_in(const char *const *argv, const int descriptors[3],
                             char *const *environment)
{
    struct child *child = calloc(1, sizeof *child);
    if (!child)
        return NULL;
    child->argv = argv;
    child->environment = environment;
    child->status = -1;
    plan_attributes(&child->attributes);
    posix_spawn_file_actions_init(&child->actions);

    int copies[3] = {-1, -1, -1};
    int error = plan_descriptors(&child->actions, descriptors, copies);
    if (!error)
        error = spawn_hidden(child);

    for (int i = 0; i < 3; i++)
        if (copies[i] >= 0)
            close(copies[i]);
    posix_spawn_file_actions_destroy(&child->actions);
    posix_spawnattr_destroy(&child->attributes);
    if (!error)
        return child;
    child->process = 0;
    child_wait(child);
    errno = error;
    return NULL;
}

void child_kill(struct child *child)
{
    kill(-child->process, SIGKILL);
}

int child_wait(struct child *child)
{
    pid_t process = child->go_between ? child->go_between : child->process;
    int *destination = child->go_between ? NULL : &child->status;
    while (process && waitpid(process, destination, __WALL) < 0 && errno == EINTR)
        continue;
    int status = child->status;
    free(child);
    return status;
}
