/* Things that a host program may do around the runtime: guest SCENARIO. Each prints "ok"
 * once it has got through. */
#include "examples/session.h"
#include "support/macros.h"

#include <CL/cl_icd.h>
#include <dirent.h>
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : errx(EXIT_FAILURE, "not so: %s", #condition))

enum { ITEMS = 1024 };

static const char source[] = "kernel void square(global int *x) {\n"
                             "    x[get_global_id(0)] = get_global_id(0) * get_global_id(0);\n"
                             "}\n"
                             "kernel void spin(global volatile int *state) {\n"
                             "    state[0] = 1;\n"
                             "    while (!state[1]) {}\n"
                             "}\n";

static void compute(const struct session *session)
{
    cl_int squares[ITEMS];
    cl_program program = session_program(session, source, "");
    cl_kernel kernel = session_kernel(program, "square");
    cl_mem buffer = session_buffer(session, sizeof squares, NULL);
    SET_ARGUMENT(kernel, 0, buffer);
    session_launch(session, kernel, ITEMS, 16);
    session_read(session, buffer, sizeof squares, squares);
    for (int i = 0; i < ITEMS; i++)
        REQUIRE(squares[i] == i * i);
    CHECK(clReleaseMemObject(buffer) | clReleaseKernel(kernel) | clReleaseProgram(program));
}

static void open_and_compute(void)
{
    struct session session = session_open(0);
    compute(&session);
    session_close(&session);
}

static struct {
    struct session session;
    cl_kernel kernel;
    cl_mem buffer;
    struct {
        volatile sig_atomic_t started, may_end;
    } state;
} spinning;

/* Returns once a launch is running that only `may_end` ends. */
static void start_spinning(void)
{
    cl_int status;
    spinning.session = session_open(0);
    spinning.kernel = session_kernel(session_program(&spinning.session, source, ""), "spin");
    spinning.buffer = clCreateBuffer(spinning.session.context, CL_MEM_USE_HOST_PTR,
                                     sizeof spinning.state, &spinning.state, &status);
    CHECK(status);
    SET_ARGUMENT(spinning.kernel, 0, spinning.buffer);
    session_launch(&spinning.session, spinning.kernel, ITEMS, 1);
    while (!spinning.state.started)
        usleep(100);
}

static void end_spinning(int number)
{
    (void)number;
    spinning.state.may_end = 1;
}

/* These two wait for a SIGINT from outside. */
static void be_interrupted(void)
{
    start_spinning();
    puts("running");
    fflush(stdout);
    CHECK(clFinish(spinning.session.queue));
}

static void handle_interrupt(void)
{
    signal(SIGINT, end_spinning);
    be_interrupted();
}

/* A signal that the program blocks must stay pending, not go to a worker. */
static void wait_for_interrupt(void)
{
    sigset_t interrupt;
    int number;
    start_spinning();
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    pthread_sigmask(SIG_BLOCK, &interrupt, NULL);
    kill(getpid(), SIGINT);
    REQUIRE(sigwait(&interrupt, &number) == 0);
}

static void exit_during_launch(void)
{
    start_spinning();
    for (int i = 0; i < 100; i++)
        session_launch(&spinning.session, spinning.kernel, 8, 1);
}

/* The host must get on with its own work while a kernel has every worker. */
static void transfer_during_launch(void)
{
    enum { BYTES = 8 << 20 };
    start_spinning();
    struct session other = session_open(0);
    char *contents = memset(allocate(BYTES), 1, BYTES), *read = allocate(BYTES);
    cl_mem buffer = session_buffer(&other, BYTES, contents);
    session_read(&other, buffer, BYTES, read);
    REQUIRE(memcmp(read, contents, BYTES) == 0);
    CHECK(clReleaseMemObject(buffer));
    session_close(&other);
    free(contents), free(read);
}

static void compute_at_exit(void)
{
    REQUIRE(atexit(open_and_compute) == 0);
    open_and_compute();
}

static atomic_int child_signals;

static void count_child_signal(int number)
{
    (void)number;
    child_signals++;
}

static void handle_child_signal(void)
{
    signal(SIGCHLD, count_child_signal);
    open_and_compute();
    REQUIRE(child_signals == 0 && wait(NULL) == -1);
}

static void ignore_child_signal(void)
{
    signal(SIGCHLD, SIG_IGN);
    open_and_compute();
    REQUIRE(signal(SIGCHLD, SIG_DFL) == SIG_IGN);
}

static void compute_on_both_sides_of_a_fork(struct session *inherited)
{
    int status;
    pid_t child = fork();
    if (inherited)
        compute(inherited);
    open_and_compute();
    if (child == 0)
        _exit(EXIT_SUCCESS);
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static int count_threads(void)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    REQUIRE(tasks);
    for (const struct dirent *entry; (entry = readdir(tasks));)
        count += entry->d_name[0] != '.';
    closedir(tasks);
    return count;
}

static void fork_after_listing(void)
{
    int threads = count_threads();
    struct session session = session_open(0);
    session_close(&session);
    REQUIRE(count_threads() == threads);
    compute_on_both_sides_of_a_fork(NULL);
}

static void fork_after_computing(void)
{
    struct session session = session_open(0);
    compute(&session);
    compute_on_both_sides_of_a_fork(&session);
    session_close(&session);
}

/* No loader holds the runtime here. The large buffer starts the workers, which outlive each load.
 */
static void unload(void)
{
    enum { BYTES = 8 << 20 };
    char *contents = allocate(BYTES);
    for (int round = 0; round < 3; round++) {
        void *library = dlopen(getenv("OCL_ICD_VENDORS"), RTLD_NOW);
        REQUIRE(library);
        clIcdGetPlatformIDsKHR_fn get_platforms = dlsym(library, "clIcdGetPlatformIDsKHR");
        cl_platform_id platform;
        CHECK(get_platforms(1, &platform, NULL));
        const cl_icd_dispatch *runtime = *(const cl_icd_dispatch **)platform;
        cl_context context =
            runtime->clCreateContextFromType(NULL, CL_DEVICE_TYPE_CPU, NULL, NULL, NULL);
        CHECK(runtime->clReleaseMemObject(
            runtime->clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, contents, NULL)));
        CHECK(runtime->clReleaseContext(context));
        REQUIRE(dlclose(library) == 0);
        usleep(1000);
    }
    free(contents);
}

static void use_two_platforms(void)
{
    cl_platform_id platforms[2];
    cl_uint count;
    CHECK(clGetPlatformIDs(2, platforms, &count));
    REQUIRE(count == 2);
    for (int turn = 0; turn < 4; turn++) {
        struct session session = {.platform = platforms[turn % 2]};
        CHECK(clGetDeviceIDs(session.platform, CL_DEVICE_TYPE_ALL, 1, &session.device, NULL));
        session.context = clCreateContext(NULL, 1, &session.device, NULL, NULL, NULL);
        session.queue = clCreateCommandQueue(session.context, session.device, 0, NULL);
        compute(&session);
        session_close(&session);
    }
}

static void run_out_of_memory(void)
{
    enum { LIMIT = 1 << 30, BYTES = LIMIT / 16 };
    struct session session = session_open(0);
    compute(&session);
    REQUIRE(setrlimit(RLIMIT_DATA, &(struct rlimit){LIMIT, LIMIT}) == 0);

    cl_mem buffers[LIMIT / BYTES];
    cl_int status = CL_SUCCESS;
    size_t count = 0;
    while (count < ARRAY_LENGTH(buffers) &&
           (buffers[count] = clCreateBuffer(session.context, 0, BYTES, NULL, &status)))
        count++;
    REQUIRE(status == CL_MEM_OBJECT_ALLOCATION_FAILURE && count > 0);
    for (size_t i = 0; i < count; i++)
        CHECK(clReleaseMemObject(buffers[i]));
    /* What was kept for reuse must not stand in the way of a buffer that would fit. */
    CHECK(clReleaseMemObject(session_buffer(&session, count * BYTES, NULL)));
    compute(&session);
    session_close(&session);
}

static const struct {
    const char *name;
    void (*run)(void);
} scenarios[] = {
    {"compute", open_and_compute},
    {"be-interrupted", be_interrupted},
    {"handle-interrupt", handle_interrupt},
    {"wait-for-interrupt", wait_for_interrupt},
    {"exit-during-launch", exit_during_launch},
    {"transfer-during-launch", transfer_during_launch},
    {"compute-at-exit", compute_at_exit},
    {"handle-child-signal", handle_child_signal},
    {"ignore-child-signal", ignore_child_signal},
    {"fork-after-listing", fork_after_listing},
    {"fork-after-computing", fork_after_computing},
    {"unload", unload},
    {"use-two-platforms", use_two_platforms},
    {"run-out-of-memory", run_out_of_memory},
};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 2 && i < ARRAY_LENGTH(scenarios); i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].run();
            puts("ok");
            return EXIT_SUCCESS;
        }
    }
    errx(EXIT_FAILURE, "usage: guest SCENARIO");
}
