/* Builds and runs programs as its arguments say, one step after another. A step that fails prints
 * its status. Logs go to stderr. Each program has a `kernel void answer(global int *out)`. */
#include "examples/session.h"
#include "support/files.h"
#include "support/macros.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_PROGRAMS = 256, THREADS = 4, LAUNCHED_ITEMS = 1 << 20 };

static struct session session;
static const char *options = "";
static cl_program programs[MAX_PROGRAMS]; /* a stack */
static cl_uint program_count;
static cl_program headers[MAX_PROGRAMS];
static const char *header_names[MAX_PROGRAMS];
static cl_uint header_count;
static struct prepared {
    cl_kernel kernel;
    cl_mem out;
    cl_event event;
} prepared[MAX_PROGRAMS];
static unsigned prepared_count;
static volatile sig_atomic_t signals_seen;

static char *read_input(const char *path, size_t *size)
{
    char *data = read_file(path, size);
    CHECK(data ? CL_SUCCESS : CL_INVALID_VALUE);
    return data;
}

static cl_program from_source(const char *path)
{
    char *source = read_input(path, NULL);
    cl_int status;
    cl_program program =
        clCreateProgramWithSource(session.context, 1, (const char **)&source, NULL, &status);
    CHECK(status);
    free(source);
    return program;
}

static void push(cl_program program, cl_int status)
{
    static char log[1 << 16];
    if (program && clGetProgramBuildInfo(program, session.device, CL_PROGRAM_BUILD_LOG, sizeof log,
                                         log, NULL) == CL_SUCCESS)
        fputs(log, stderr);
    if (status == CL_SUCCESS) {
        programs[program_count++] = program;
        return;
    }
    printf("status %d\n", status);
    if (program)
        CHECK(clReleaseProgram(program));
}

static void release_programs(void)
{
    while (program_count)
        CHECK(clReleaseProgram(programs[--program_count]));
}

static void print_answer(cl_program program, size_t global, size_t local)
{
    cl_kernel kernel = session_kernel(program, "answer");
    cl_mem out = session_buffer(&session, global * sizeof(cl_int), NULL);
    SET_ARGUMENT(kernel, 0, out);
    session_launch(&session, kernel, global, local);
    cl_int answer;
    session_read(&session, out, sizeof answer, &answer);
    printf("%d\n", answer);
    CHECK(clReleaseMemObject(out));
    CHECK(clReleaseKernel(kernel));
}

static void set_options(char **words)
{
    options = words[0];
}

static void add_header(char **words)
{
    header_names[header_count] = words[0];
    headers[header_count++] = from_source(words[1]);
}

static void build(char **words)
{
    cl_program program = from_source(words[0]);
    push(program, clBuildProgram(program, 0, NULL, options, NULL, NULL));
}

static void compile(char **words)
{
    cl_program program = from_source(words[0]);
    push(program,
         clCompileProgram(program, 0, NULL, options, header_count, header_count ? headers : NULL,
                          header_count ? header_names : NULL, NULL, NULL));
}

static void link_all(char **words)
{
    cl_int status;
    cl_program linked = clLinkProgram(session.context, 0, NULL, words[0], program_count, programs,
                                      NULL, NULL, &status);
    release_programs();
    push(linked, status);
}

static void save(char **words)
{
    cl_program program = programs[program_count - 1];
    size_t size;
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    void *binary = allocate(size);
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    FILE *file = fopen(words[0], "w");
    if (!file || fwrite(binary, size, 1, file) != 1 || fclose(file) != 0)
        abort();
    free(binary);
}

static void load(char **words)
{
    size_t size;
    char *binary = read_input(words[0], &size);
    cl_int status;
    cl_program program = clCreateProgramWithBinary(session.context, 1, &session.device, &size,
                                                   (const unsigned char **)&binary, NULL, &status);
    free(binary);
    push(program, status);
}

static void load_il(char **words)
{
    size_t size;
    char *module = read_input(words[0], &size);
    cl_int status;
    cl_program program = clCreateProgramWithIL(session.context, module, size, &status);
    free(module);
    push(program, status);
}

/* Takes a SpecId, and the value's bytes in hexadecimal. */
static void set_constant(char **words)
{
    unsigned char value[sizeof(cl_long)];
    size_t size = min_u64(strlen(words[1]) / 2, sizeof value);
    for (size_t i = 0; i < size; i++)
        value[i] = strtoul((char[]){words[1][2 * i], words[1][2 * i + 1], '\0'}, NULL, 16);
    cl_program program = programs[--program_count];
    push(program,
         clSetProgramSpecializationConstant(program, strtoul(words[0], NULL, 10), size, value));
}

static void compile_loaded(char **words)
{
    (void)words;
    cl_program program = programs[--program_count];
    push(program, clCompileProgram(program, 0, NULL, options, 0, NULL, NULL, NULL, NULL));
}

static void build_loaded(char **words)
{
    (void)words;
    if (program_count) {
        cl_program program = programs[--program_count];
        push(program, clBuildProgram(program, 0, NULL, options, NULL, NULL));
    }
}

static void run(char **words)
{
    (void)words;
    if (program_count)
        print_answer(programs[program_count - 1], 1, 1);
}

static void launch(char **words)
{
    print_answer(programs[program_count - 1], LAUNCHED_ITEMS, strtoul(words[0], NULL, 10));
}

static void create_kernel(char **words)
{
    CHECK(clReleaseKernel(session_kernel(programs[program_count - 1], words[0])));
}

/* Makes a kernel and sets its argument, and keeps it until the end. */
static void prepare(char **words)
{
    cl_kernel kernel = session_kernel(programs[program_count - 1], words[0]);
    cl_mem out = session_buffer(&session, LAUNCHED_ITEMS * sizeof(cl_int), NULL);
    SET_ARGUMENT(kernel, 0, out);
    prepared[prepared_count++] = (struct prepared){kernel, out, NULL};
}

/* Launches one work-item, and does not wait. */
static void enqueue(char **words)
{
    prepare(words);
    struct prepared *last = &prepared[prepared_count - 1];
    CHECK(clEnqueueNDRangeKernel(session.queue, last->kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL,
                                 &last->event));
}

/* Prints the answer of each launch that `enqueue` made, or its status. */
static void finish(char **words)
{
    (void)words;
    cl_int finished = clFinish(session.queue);
    for (const struct prepared *each = prepared; each < prepared + prepared_count; each++) {
        cl_int answer;
        if (!each->event)
            continue;
        CHECK(clGetEventInfo(each->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof answer, &answer,
                             NULL));
        if (answer == CL_COMPLETE)
            session_read(&session, each->out, sizeof answer, &answer);
        printf("%d\n", answer);
    }
    if (finished != CL_SUCCESS)
        push(programs[--program_count], finished);
}

static void release_prepared(void)
{
    while (prepared_count) {
        const struct prepared *last = &prepared[--prepared_count];
        CHECK(clReleaseKernel(last->kernel));
        CHECK(clReleaseMemObject(last->out));
        if (last->event)
            CHECK(clReleaseEvent(last->event));
    }
}

static void release(char **words)
{
    (void)words;
    release_prepared();
    release_programs();
}

/* Launches `answer` so many times, with this global size, and this local size or 0. */
static void repeat(char **words)
{
    prepare((char *[]){(char *)"answer"});
    for (unsigned long i = strtoul(words[0], NULL, 10); i > 0; i--)
        session_launch(&session, prepared[prepared_count - 1].kernel, strtoul(words[1], NULL, 10),
                       strtoul(words[2], NULL, 10));
    CHECK(clFinish(session.queue));
}

static void open_library(char **words)
{
    CHECK(dlopen(words[0], RTLD_NOW) ? CL_SUCCESS : CL_INVALID_VALUE);
}

static void start_and_close_library(char **words)
{
    void *library = dlopen(words[0], RTLD_NOW);
    void (*start)(void);
    *(void **)&start = library ? dlsym(library, "start") : NULL;
    if (!start)
        abort();
    start();
    dlclose(library);
}

static void close_descriptors(char **words)
{
    (void)words;
    closefrom(STDERR_FILENO + 1);
}

static void *build_and_run(void *source)
{
    cl_program program = session_program(&session, source, options);
    print_answer(program, 1, 1);
    CHECK(clReleaseProgram(program));
    return NULL;
}

static void race(char **words)
{
    char *source = read_input(words[0], NULL);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, build_and_run, source);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    free(source);
}

static void build_behind(char **words)
{
    pthread_t thread;
    pthread_create(&thread, NULL, build_and_run, read_input(words[0], NULL));
    pthread_detach(thread);
}

/* Says that it waits, and goes on when a line comes. */
static void pause_for_line(char **words)
{
    (void)words;
    puts("waiting");
    fflush(stdout);
    getchar();
}

static void exit_now(char **words)
{
    (void)words;
    exit(EXIT_SUCCESS);
}

static void exit_abruptly(char **words)
{
    (void)words;
    _exit(EXIT_SUCCESS);
}

static void count_signal(int number)
{
    (void)number;
    signals_seen++;
}

static void handle_signal(char **words)
{
    sigaction((int)strtol(words[0], NULL, 10), &(struct sigaction){.sa_handler = count_signal},
              NULL);
}

static void ignore_signal(char **words)
{
    signal((int)strtol(words[0], NULL, 10), SIG_IGN);
}

static void print_noticed(char **words)
{
    (void)words;
    printf("signals %d children %d\n", signals_seen, waitpid(-1, NULL, WNOHANG) >= 0);
}

/* The child takes the remaining steps first, and then the parent does. */
static void fork_and_wait(char **words)
{
    (void)words;
    fflush(stdout);
    pid_t child = fork();
    if (child > 0)
        waitpid(child, NULL, 0);
}

static void confine_to_cpu(char **words)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(strtoul(words[0], NULL, 10), &cpus);
    CHECK(sched_setaffinity(0, sizeof cpus, &cpus));
}

static void change_folder(char **words)
{
    CHECK(chdir(words[0]));
}

static const struct step {
    const char *name;
    int word_count;
    void (*take)(char **words);
} steps[] = {
    {"options", 1, set_options},
    {"header", 2, add_header},
    {"build", 1, build},
    {"compile", 1, compile},
    {"link", 1, link_all},
    {"save", 1, save},
    {"load", 1, load},
    {"il", 1, load_il},
    {"constant", 2, set_constant},
    {"compile-loaded", 0, compile_loaded},
    {"build-loaded", 0, build_loaded},
    {"run", 0, run},
    {"launch", 1, launch},
    {"race", 1, race},
    {"build-behind", 1, build_behind},
    {"pause", 0, pause_for_line},
    {"exit", 0, exit_now},
    {"_exit", 0, exit_abruptly},
    {"handle", 1, handle_signal},
    {"ignore", 1, ignore_signal},
    {"fork", 0, fork_and_wait},
    {"noticed", 0, print_noticed},
    {"confine", 1, confine_to_cpu},
    {"cd", 1, change_folder},
    {"create", 1, create_kernel},
    {"prepare", 1, prepare},
    {"enqueue", 1, enqueue},
    {"finish", 0, finish},
    {"release", 0, release},
    {"repeat", 3, repeat},
    {"open", 1, open_library},
    {"start-and-close", 1, start_and_close_library},
    {"close-descriptors", 0, close_descriptors},
};

int main(int argc, char **argv)
{
    /* A shell starts its background jobs with this ignored. */
    signal(SIGINT, SIG_DFL);
    session = session_open(0);
    for (int at = 1; at < argc;) {
        const struct step *step = steps;
        while (strcmp(step->name, argv[at]) != 0)
            if (++step == steps + ARRAY_LENGTH(steps))
                abort();
        step->take(argv + at + 1);
        at += 1 + step->word_count;
    }
    release(NULL);
    while (header_count)
        CHECK(clReleaseProgram(headers[--header_count]));
    session_close(&session);
    return EXIT_SUCCESS;
}
