/* What the runtime does to the threads that call it, and to those that it calls back on: caller
 * SCENARIO. Each prints "ok" once it has got through. Most would hang if the runtime were at fault.
 */
#include "examples/session.h"
#include "support/macros.h"

#include <dirent.h>
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUIRE(condition) \
    ((condition) ? (void)0 : errx(EXIT_FAILURE, "line %d: not so: %s", __LINE__, #condition))

#define UNUSED __attribute__((unused))

/* Enough launches for the runtime to learn that a kernel is short. */
enum { ROUNDS = 40 };

static const char source[] = "kernel void add(global int *x) { x[get_global_id(0)]++; }\n"
                             "kernel void stall(global volatile int *held, int armed) {\n"
                             "    while (armed && *held) {}\n"
                             "}\n";

static struct session session;
static cl_program program;
static cl_kernel add;
static cl_mem sums;

static void open_session(void)
{
    static cl_int zeros[1024];
    session = session_open(0);
    program = session_program(&session, source, "");
    add = session_kernel(program, "add");
    sums = session_buffer(&session, sizeof zeros, zeros);
    SET_ARGUMENT(add, 0, sums);
}

static cl_event new_gate(void)
{
    return clCreateUserEvent(session.context, NULL);
}

static void open_gate(cl_event gate)
{
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE) | clReleaseEvent(gate));
}

static cl_event launch_after(cl_command_queue queue, cl_kernel kernel, cl_event gate)
{
    cl_event event;
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, gate != NULL,
                                 gate ? &gate : NULL, &event));
    return event;
}

static void finish_with(cl_event event)
{
    CHECK(clWaitForEvents(1, &event) | clReleaseEvent(event));
}

/* Makes `stall` look short, then holds it, in one of several ways, until the calls have returned.
 */
static void stall_a_short_kernel(void)
{
    enum { BY_BUFFER, BY_ARGUMENT, BEHIND_A_GATE, BEHIND_A_KERNEL, IN_ANOTHER_QUEUE, WAYS };
    static volatile cl_int held;
    open_session();
    cl_command_queue other = clCreateCommandQueue(session.context, session.device, 0, NULL);
    cl_kernel stall = session_kernel(program, "stall");
    cl_mem flag =
        clCreateBuffer(session.context, CL_MEM_USE_HOST_PTR, sizeof held, (void *)&held, NULL);
    SET_ARGUMENT(stall, 0, flag);
    for (int way = 0; way < WAYS; way++) {
        for (int round = 0; round <= ROUNDS; round++) {
            cl_int armed = way != BY_ARGUMENT ? 1 : round == ROUNDS ? -1 : round;
            SET_ARGUMENT(stall, 1, armed);
            held = round == ROUNDS;
            cl_event gate = way >= BEHIND_A_GATE ? new_gate() : NULL;
            cl_event first = way >= BEHIND_A_KERNEL ? launch_after(session.queue, add, gate) : NULL;
            cl_event stalled = launch_after(way == IN_ANOTHER_QUEUE ? other : session.queue, stall,
                                            first ? first : gate);
            if (gate)
                open_gate(gate);
            if (first)
                finish_with(first);
            held = 0;
            finish_with(stalled);
        }
    }
    CHECK(clReleaseKernel(stall) | clReleaseMemObject(flag) | clReleaseCommandQueue(other));
}

/* A short kernel that is left for a waiting thread must also run if none comes. */
static void never_wait(void)
{
    open_session();
    cl_kernel stall = session_kernel(program, "stall");
    SET_ARGUMENT(stall, 0, sums);
    SET_ARGUMENT(stall, 1, (cl_int){0});
    for (int round = 0; round < 10 * ROUNDS; round++) {
        cl_event event = launch_after(session.queue, stall, NULL);
        for (cl_int status = CL_QUEUED; status != CL_COMPLETE; sched_yield())
            CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                                 NULL));
        CHECK(clReleaseEvent(event));
        if (round % 4 == 0)
            usleep(round % 200);
    }
    CHECK(clReleaseKernel(stall));
}

/* Every kind of callback calls `on_call`. */
static void (*on_call)(void);
static sem_t calls;

static void called(void)
{
    on_call();
    sem_post(&calls);
}

static void on_event(UNUSED cl_event event, UNUSED cl_int status, UNUSED void *data)
{
    called();
}

static void on_memory(UNUSED cl_mem memory, UNUSED void *data)
{
    called();
}

static void on_context(UNUSED cl_context context, UNUSED void *data)
{
    called();
}

static void on_free(UNUSED cl_command_queue queue, UNUSED cl_uint count, UNUSED void *pointers[],
                    UNUSED void *data)
{
    called();
}

static void on_native(UNUSED void *arguments)
{
    called();
}

/* Enqueues short commands of each kind, with callbacks, and returns how many calls will follow. */
static int enqueue_callbacks(cl_event gate)
{
    const cl_event *list = gate ? &gate : NULL;
    cl_uint count = gate != NULL;
    cl_command_queue queue = session.queue;
    cl_mem buffer = session_buffer(&session, 4, NULL);
    cl_event events[3] = {launch_after(queue, add, gate)};
    CHECK(clEnqueueMarkerWithWaitList(queue, count, list, &events[1]));
    CHECK(clEnqueueNativeKernel(queue, on_native, NULL, 0, 0, NULL, NULL, count, list, NULL));
    CHECK(clEnqueueSVMFree(queue, 0, NULL, on_free, NULL, count, list, NULL));
    CHECK(clEnqueueFillBuffer(queue, buffer, "", 1, 0, 4, count, list, &events[2]));
    if (gate)
        CHECK(clSetMemObjectDestructorCallback(buffer, on_memory, NULL));
    CHECK(clReleaseMemObject(buffer));
    for (size_t i = 0; i < ARRAY_LENGTH(events); i++) {
        for (cl_int status = CL_SUBMITTED; status >= CL_COMPLETE; status--)
            CHECK(clSetEventCallback(events[i], status, on_event, NULL));
        CHECK(clReleaseEvent(events[i]));
    }
    return 2 + (gate != NULL) + 3 * (int)ARRAY_LENGTH(events);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void take_the_lock(void)
{
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
}

static void hold_a_lock_that_callbacks_take(void)
{
    on_call = take_the_lock;
    open_session();
    for (int round = 0; round < ROUNDS; round++) {
        pthread_mutex_lock(&mutex);
        cl_event gate = round % 2 ? new_gate() : NULL;
        int expected = enqueue_callbacks(gate);
        if (gate)
            open_gate(gate);
        pthread_mutex_unlock(&mutex);
        CHECK(clFinish(session.queue));
        while (expected--)
            REQUIRE(sem_trywait(&calls) == 0);
    }
}

struct settings {
    cpu_set_t cpus;
    int policy, nice, blocks_term, blocks_user;
};
static struct settings registrant;

static struct settings own_settings(void)
{
    struct settings own = {.policy = sched_getscheduler(0), .nice = getpriority(PRIO_PROCESS, 0)};
    sigset_t blocked;
    sched_getaffinity(0, sizeof own.cpus, &own.cpus);
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    own.blocks_term = sigismember(&blocked, SIGTERM);
    own.blocks_user = sigismember(&blocked, SIGUSR1);
    return own;
}

static void require_settings(const struct settings *expected)
{
    struct settings own = own_settings();
    REQUIRE(memcmp(&own, expected, sizeof own) == 0);
}

static void require_those_of_the_registrant(void)
{
    require_settings(&registrant);
}

static int confine_to_one_cpu(void)
{
    cpu_set_t cpus;
    int last = CPU_SETSIZE - 1;
    sched_getaffinity(0, sizeof cpus, &cpus);
    while (!CPU_ISSET(last, &cpus))
        last--;
    CPU_ZERO(&cpus);
    CPU_SET(last, &cpus);
    REQUIRE(sched_setaffinity(0, sizeof cpus, &cpus) == 0);
    return last;
}

static struct {
    int oddness, calls;
    cl_event gate;
    cl_context context;
} registration;

static void *register_callbacks(UNUSED void *unused)
{
    sigset_t user;
    sigemptyset(&user);
    sigaddset(&user, SIGUSR1);
    if (registration.oddness >= 1) {
        confine_to_one_cpu();
        pthread_sigmask(SIG_BLOCK, &user, NULL);
    }
    if (registration.oddness >= 2) {
        REQUIRE(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0}) == 0);
        REQUIRE(setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 1) == 0);
    }
    registrant = own_settings();
    registration.calls = enqueue_callbacks(registration.gate) + 2;
    CHECK(clSetEventCallback(registration.gate, CL_COMPLETE, on_event, NULL));
    CHECK(clSetContextDestructorCallback(registration.context, on_context, NULL));
    return NULL;
}

static void visit_our_threads(void (*visit)(pid_t thread))
{
    int visited = 0;
    DIR *threads = opendir("/proc/self/task");
    REQUIRE(threads);
    for (const struct dirent *entry; (entry = readdir(threads));) {
        char path[300], name[16] = "";
        snprintf(path, sizeof path, "/proc/self/task/%s/comm", entry->d_name);
        FILE *file = fopen(path, "re");
        if (file && fgets(name, sizeof name, file) && strncmp(name, "clscope/", 8) == 0) {
            visit((pid_t)strtol(entry->d_name, NULL, 10));
            visited++;
        }
        if (file)
            fclose(file);
    }
    closedir(threads);
    REQUIRE(visited > 0);
}

static void require_blocked_signals(pid_t thread)
{
    char line[256];
    snprintf(line, sizeof line, "/proc/self/task/%d/status", thread);
    FILE *file = fopen(line, "re");
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, "SigBlk:", 7) == 0)
            REQUIRE(strtoull(line + 7, NULL, 16) >> (SIGTERM - 1) & 1);
    if (file)
        fclose(file);
}

/* The thread that registers them has ended by the time they are called. */
static void register_on_another_thread(void)
{
    on_call = require_those_of_the_registrant;
    struct settings own = own_settings();
    open_session();
    for (int round = 0; round < 6; round++) {
        pthread_t thread;
        registration.oddness = 2 - round % 3;
        registration.gate = new_gate();
        registration.context = clCreateContext(NULL, 1, &session.device, NULL, NULL, NULL);
        pthread_create(&thread, NULL, register_callbacks, NULL);
        pthread_join(thread, NULL);
        CHECK(clReleaseContext(registration.context));
        sem_wait(&calls);
        CHECK(clSetUserEventStatus(registration.gate, CL_COMPLETE) | clFinish(session.queue));
        finish_with(registration.gate);
        for (int i = 1; i < registration.calls; i++)
            REQUIRE(sem_trywait(&calls) == 0);
        require_settings(&own);
    }
    visit_our_threads(require_blocked_signals);
}

static void check_and_confine(void)
{
    require_those_of_the_registrant();
    confine_to_one_cpu();
}

static void confine_the_callbacks_thread(void)
{
    on_call = check_and_confine;
    registrant = own_settings();
    open_session();
    enqueue_callbacks(NULL);
    CHECK(clFinish(session.queue));
}

static void do_nothing(void)
{
}

static void call_back_after_a_fork(void)
{
    int status;
    on_call = do_nothing;
    open_session();
    cl_event gate = new_gate();
    int expected = enqueue_callbacks(gate);
    pid_t child = fork();
    open_gate(gate);
    CHECK(clFinish(session.queue));
    while (expected--)
        REQUIRE(sem_trywait(&calls) == 0);
    if (child == 0)
        _exit(EXIT_SUCCESS);
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static void require_confinement(pid_t thread)
{
    cpu_set_t cpus;
    REQUIRE(sched_getaffinity(thread, sizeof cpus, &cpus) == 0);
    REQUIRE(CPU_EQUAL(&cpus, &registrant.cpus));
}

static void *idle(UNUSED void *unused)
{
    pause();
    return NULL;
}

/* After a small transfer, and beside an older thread that keeps every CPU. */
static void confine_before_the_first_launch(void)
{
    pthread_t older;
    cl_uint units;
    pthread_create(&older, NULL, idle, NULL);
    open_session();
    cl_event fill;
    CHECK(clEnqueueFillBuffer(session.queue, sums, "", 1, 0, 4, 0, NULL, &fill));
    finish_with(fill);
    confine_to_one_cpu();
    registrant = own_settings();
    CHECK(clGetDeviceInfo(session.device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL));
    REQUIRE(units == 1 || getenv("CLSCOPE_THREADS"));
    session_launch(&session, add, 1024, 1);
    CHECK(clFinish(session.queue));
    visit_our_threads(require_confinement);
}

/* tests/schedule/pool.c has frames of spilled registers, which take long to compile. */
static void *launch_with_large_arrays(UNUSED void *unused)
{
    static const int kilobytes[] = {16, 600, 20000};
    static const char large[] =
        "__attribute__((noinline)) int pick(int n) {\n"
        "    volatile int a[WORDS];\n"
        "    for (int i = 0; i < WORDS; i += 512) a[i] = i;\n"
        "    return a[n * 512];\n"
        "}\n"
        "kernel void k(global int *x) { x[get_global_id(0)] = pick(x[8]); }";
    for (size_t i = 0; i < ARRAY_LENGTH(kilobytes); i++) {
        char options[64];
        snprintf(options, sizeof options, "-DWORDS=%d -cl-opt-disable", kilobytes[i] * 256);
        cl_program built = session_program(&session, large, options);
        cl_kernel kernel = session_kernel(built, "k");
        SET_ARGUMENT(kernel, 0, sums);
        for (cl_int n = 1; n < 6; n++) {
            cl_int results[4];
            CHECK(clEnqueueWriteBuffer(session.queue, sums, CL_TRUE, 32, 4, &n, 0, NULL, NULL));
            session_launch(&session, kernel, 4, 1);
            session_read(&session, sums, sizeof results, results);
            REQUIRE(results[0] == n * 512 && results[3] == n * 512);
        }
        CHECK(clReleaseKernel(kernel) | clReleaseProgram(built));
    }
    return NULL;
}

static void launch_from_a_small_stack(void)
{
    pthread_t thread;
    pthread_attr_t attributes;
    open_session();
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 512 * 1024);
    REQUIRE(pthread_create(&thread, &attributes, launch_with_large_arrays, NULL) == 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

static const struct {
    const char *name;
    void (*run)(void);
} scenarios[] = {
    {"stall-a-short-kernel", stall_a_short_kernel},
    {"never-wait", never_wait},
    {"hold-a-lock-that-callbacks-take", hold_a_lock_that_callbacks_take},
    {"register-on-another-thread", register_on_another_thread},
    {"confine-the-callbacks-thread", confine_the_callbacks_thread},
    {"call-back-after-a-fork", call_back_after_a_fork},
    {"confine-before-the-first-launch", confine_before_the_first_launch},
    {"launch-from-a-small-stack", launch_from_a_small_stack},
};

int main(int argc, char **argv)
{
    sem_init(&calls, 0, 0);
    for (size_t i = 0; argc == 2 && i < ARRAY_LENGTH(scenarios); i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].run();
            puts("ok");
            return EXIT_SUCCESS;
        }
    }
    errx(EXIT_FAILURE, "usage: caller SCENARIO");
}
