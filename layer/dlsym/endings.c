/* Stands in for the functions that end a process without its exit handlers. The layer can then tell
 * such an ending from a fatal signal.
 *
 * They are called in signal handlers and after vfork, so nothing here allocates, and the real
 * functions are looked up as the library is loaded. */
#include <alloca.h>
#include <dlfcn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "layer/dlsym/endings.h"
#include "support/macros.h"

#define REAL_FUNCTIONS(FUNCTION) \
    FUNCTION(_exit)              \
    FUNCTION(quick_exit)         \
    FUNCTION(daemon) FUNCTION(execve) FUNCTION(execvpe) FUNCTION(fexecve) FUNCTION(execveat)

#define DECLARE_POINTER(name) __typeof__(name) *name;
static struct {
    REAL_FUNCTIONS(DECLARE_POINTER)
} real;
static __typeof__(clscope_note_ending) *note_ending;

/* Another library's constructor may call in before this one has run. */
__attribute__((constructor)) static void find_functions(void)
{
#define FIND(name) real.name = dlsym(RTLD_NEXT, #name);
    if (real._exit)
        return;
    note_ending = dlsym(RTLD_DEFAULT, "clscope_note_ending");
    REAL_FUNCTIONS(FIND)
}

static void note(bool is_ending)
{
    find_functions();
    if (note_ending)
        note_ending(is_ending);
}

/* For a call that has returned, so that the process has not ended after all. */
static int go_on(int result)
{
    note(false);
    return result;
}

// NOLINTBEGIN(*-reserved-identifier, readability-inconsistent-declaration-parameter-name)
EXPORTED void _exit(int status)
{
    note(true);
    real._exit(status);
    __builtin_unreachable();
}

EXPORTED void _Exit(int status)
{
    _exit(status);
}

EXPORTED void quick_exit(int status)
{
    note(true);
    real.quick_exit(status);
    __builtin_unreachable();
}

/* It returns in a new process, whose parent has called libc's own _exit. */
EXPORTED int daemon(int keep_directory, int keep_streams)
{
    note(true);
    return go_on(real.daemon(keep_directory, keep_streams));
}

EXPORTED int execve(const char *path, char *const arguments[], char *const environment[])
{
    note(true);
    return go_on(real.execve(path, arguments, environment));
}

EXPORTED int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    note(true);
    return go_on(real.execvpe(file, arguments, environment));
}

EXPORTED int fexecve(int file, char *const arguments[], char *const environment[])
{
    note(true);
    return go_on(real.fexecve(file, arguments, environment));
}

EXPORTED int execveat(int directory, const char *path, char *const arguments[],
                      char *const environment[], int flags)
{
    note(true);
    return go_on(real.execveat(directory, path, arguments, environment, flags));
}

EXPORTED int execv(const char *path, char *const arguments[])
{
    return execve(path, arguments, environ);
}

EXPORTED int execvp(const char *file, char *const arguments[])
{
    return execvpe(file, arguments, environ);
}

static int exec_list(__typeof__(execve) *exec, const char *file, const char *first, va_list rest,
                     bool has_environment)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 1;
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char **arguments = alloca(count * sizeof *arguments);
    arguments[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        arguments[i] = va_arg(rest, char *);
    return exec(file, arguments, has_environment ? va_arg(rest, char **) : environ);
}

#define DEFINE_LIST_FORM(name, exec, has_environment)                     \
    EXPORTED int name(const char *file, const char *first, ...)           \
    {                                                                     \
        va_list rest;                                                     \
        va_start(rest, first);                                            \
        int result = exec_list(exec, file, first, rest, has_environment); \
        va_end(rest);                                                     \
        return result;                                                    \
    }
DEFINE_LIST_FORM(execl, execve, false)
DEFINE_LIST_FORM(execle, execve, true)
DEFINE_LIST_FORM(execlp, execvpe, false)
// NOLINTEND(*-reserved-identifier, readability-inconsistent-declaration-parameter-name)
