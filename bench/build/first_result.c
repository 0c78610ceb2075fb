/* Times a new process from its first OpenCL call to the result of its first launch, with an empty
 * cache and then with a full one. Each program has a kernel `first` that turns ones into ones. */
#include "bench/peers/peers.h"
#include "examples/session.h"
#include "support/files.h"
#include "support/macros.h"

#include <err.h>
#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ITEMS = 16384, LOCAL_SIZE = 64, ROUNDS = 5 };

#define EACH_PROGRAM(PROGRAM) PROGRAM(stream) PROGRAM(math) PROGRAM(barriers) PROGRAM(library)
#define PATH(name) PROGRAMS "/" #name ".cl",
#define FIGURES(name) {#name ", cold", 2}, {#name ", warm", 5},
static const char *const paths[] = {EACH_PROGRAM(PATH)};
static const struct figure figures[] = {EACH_PROGRAM(FIGURES)};

static double time_first_result(const char *source)
{
    static float values[ITEMS];
    for (int i = 0; i < ITEMS; i++)
        values[i] = 1;

    double start = seconds_now();
    struct session session = session_open(0);
    cl_kernel kernel = session_kernel(session_program(&session, source, ""), "first");
    cl_mem in = session_buffer(&session, sizeof values, values);
    cl_mem out = session_buffer(&session, sizeof values, NULL);
    SET_ARGUMENT(kernel, 0, in);
    SET_ARGUMENT(kernel, 1, out);
    session_launch(&session, kernel, ITEMS, LOCAL_SIZE);
    session_read(&session, out, sizeof values, values);
    double seconds = seconds_now() - start;

    for (int i = 0; i < ITEMS; i++)
        if (!(fabsf(values[i] - 1) < 1e-3F))
            errx(EXIT_FAILURE, "item %d is %g, not 1", i, values[i]);
    return seconds;
}

static double time_in_new_process(const char *source)
{
    int ends[2];
    if (pipe(ends) != 0)
        err(EXIT_FAILURE, "pipe");
    double seconds;
    pid_t child = fork();
    if (child == 0) {
        seconds = time_first_result(source);
        _exit(!write_all(ends[1], &seconds, sizeof seconds));
    }
    close(ends[1]);
    if (read(ends[0], &seconds, sizeof seconds) != sizeof seconds)
        errx(EXIT_FAILURE, "a process gave no result");
    close(ends[0]);
    waitpid(child, NULL, 0);
    return seconds;
}

static int remove_file(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void measure(double *seconds)
{
    for (size_t i = 0; i < ARRAY_LENGTH(paths); i++) {
        char cache[] = P_tmpdir "/clscope-bench-XXXXXX";
        char *source = read_file(paths[i], NULL);
        if (!source || !mkdtemp(cache))
            err(EXIT_FAILURE, "%s", source ? cache : paths[i]);
        setenv("CLSCOPE_CACHE_DIR", cache, 1);
        setenv("POCL_CACHE_DIR", cache, 1);
        *seconds++ = time_in_new_process(source);
        *seconds++ = time_in_new_process(source);
        nftw(cache, remove_file, 8, FTW_DEPTH | FTW_PHYS);
        free(source);
    }
    unsetenv("POCL_CACHE_DIR");
}

int main(void)
{
    peers_compare(figures, ARRAY_LENGTH(figures), ROUNDS, measure);
    return EXIT_SUCCESS;
}
