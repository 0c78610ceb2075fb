/* Takes the steps that its arguments name, in order. */
#include "examples/session.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { GROUPS = 60, GROUP_ITEMS = 16, ITEMS = GROUPS * GROUP_ITEMS };

static const char source[] = "kernel void stir(global uint *values, int steps) {\n"
                             "    uint value = values[get_global_id(0)] + get_global_id(0);\n"
                             "    for (int i = 0; i < steps * (1 + get_group_id(0) % 3); i++)\n"
                             "        value = value * 1664525 + (value >> 13);\n"
                             "    values[get_global_id(0)] = value;\n"
                             "}\n"
                             "kernel void wave(global uint *values, int steps) {\n"
                             "    float x = get_global_id(0);\n"
                             "    for (int i = 0; i < steps; i++) {\n"
                             "        x += 1.5f;\n"
                             "        x = tgamma(x);\n"
                             "        x = fmin(x, 0.7f);\n"
                             "    }\n"
                             "    values[get_global_id(0)] = x;\n"
                             "}\n"
                             "kernel void chat(global uint *values, int steps) {\n"
                             "    for (int i = 0; i < steps; i++)\n"
                             "        printf(\"%.40f\\n\", 1e300 / (i + 1));\n"
                             "}\n";

static struct session session;
static cl_kernel stir, wave, chat;
static cl_mem values;
static atomic_int signals_caught;

static void open_once(void)
{
    static const cl_uint zeros[ITEMS];
    if (stir)
        return;
    session = session_open(0);
    cl_program program = session_program(&session, source, "");
    stir = session_kernel(program, "stir");
    wave = session_kernel(program, "wave");
    chat = session_kernel(program, "chat");
    values = session_buffer(&session, sizeof zeros, zeros);
    CHECK(clReleaseProgram(program));
}

static void enqueue(cl_kernel *kernel, cl_int steps)
{
    open_once();
    SET_ARGUMENT(*kernel, 0, values);
    SET_ARGUMENT(*kernel, 1, steps);
    session_launch(&session, *kernel, ITEMS, GROUP_ITEMS);
}

static void print_checksum(void)
{
    cl_uint results[ITEMS], sum = 0;
    for (int i = 0; i < 4; i++)
        enqueue(&stir, 5000);
    session_read(&session, values, sizeof results, results);
    for (size_t i = 0; i < ITEMS; i++)
        sum = sum * 31 + results[i];
    printf("checksum %u\n", sum);
}

static void rebuild_often(void)
{
    open_once();
    for (int i = 0; i < 50; i++) {
        cl_program program = session_program(&session, source, "-DREBUILT");
        cl_kernel kernel = session_kernel(program, "stir");
        enqueue(&kernel, 1);
        CHECK(clFinish(session.queue));
        CHECK(clReleaseKernel(kernel));
        CHECK(clReleaseProgram(program));
    }
}

static void print_device(void)
{
    char name[256];
    cl_uint units;
    open_once();
    CHECK(clGetDeviceInfo(session.device, CL_DEVICE_NAME, sizeof name, name, NULL));
    CHECK(clGetDeviceInfo(session.device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL));
    printf("%u %s\n", units, name);
}

/* Keeps the pool busy for a fifth of a second of CPU time, and sleeps between launches. */
static void make_waves(void)
{
    enqueue(&wave, 1);
    for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;) {
        enqueue(&wave, 1000);
        CHECK(usleep(100));
        CHECK(clFinish(session.queue));
        CHECK(usleep(100));
    }
}

/* Launches that are short enough to stay on this thread. */
static void make_ripples(void)
{
    enqueue(&wave, 1);
    SET_ARGUMENT(wave, 1, (cl_int){50});
    for (clock_t end = clock() + CLOCKS_PER_SEC; clock() < end;) {
        /* On a busy machine, a thread that keeps reading its clock is preempted before each tick.
         */
        for (int launch = 0; launch < 2000; launch++) {
            session_launch(&session, wave, 1, 1);
            CHECK(clFinish(session.queue));
        }
    }
}

static void make_chatter(void)
{
    CHECK(!freopen("/dev/null", "w", stdout));
    enqueue(&chat, 0);
    for (clock_t end = clock() + CLOCKS_PER_SEC / 2; clock() < end;) {
        enqueue(&chat, 10);
        CHECK(clFinish(session.queue));
    }
}

static void deny_perf(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}));
}

static void count_signal(int number)
{
    (void)number;
    signals_caught++;
}

static void claim_signals(void)
{
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        signal(number, count_signal);
}

static sigset_t real_time_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(&set, number);
    return set;
}

static void block_signals(void)
{
    sigset_t set = real_time_signals();
    pthread_sigmask(SIG_BLOCK, &set, NULL);
}

/* Each signal that it sends must come back, with its value, and no other. */
static void wait_for_own_signals(void)
{
    sigset_t set = real_time_signals();
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++) {
        siginfo_t info;
        CHECK(sigqueue(getpid(), number, (union sigval){.sival_int = -number}));
        usleep(200);
        CHECK(sigwaitinfo(&set, &info) != number || info.si_value.sival_int != -number);
    }
}

static void fork_and_follow_child(void)
{
    int status;
    fflush(stdout);
    pid_t child = fork();
    if (child == 0)
        return;
    waitpid(child, &status, 0);
    exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE);
}

static void print_affinities(void)
{
    char command[96];
    snprintf(command, sizeof command, "grep -h Cpus_allowed_list /proc/%d/task/*/status", getpid());
    fflush(stdout);
    CHECK(system(command)); // NOLINT(cert-env33-c)
}

static void print_signals_caught(void)
{
    printf("%d signals\n", signals_caught);
}

static const struct {
    const char *name;
    void (*take)(void);
} steps[] = {
    {"checksum", print_checksum},
    {"rebuild", rebuild_often},
    {"device", print_device},
    {"waves", make_waves},
    {"ripples", make_ripples},
    {"chatter", make_chatter},
    {"deny-perf", deny_perf},
    {"claim-signals", claim_signals},
    {"block-signals", block_signals},
    {"wait-for-own-signals", wait_for_own_signals},
    {"signals-caught", print_signals_caught},
    {"affinities", print_affinities},
    {"fork", fork_and_follow_child},
};

int main(int count, char **words)
{
    for (int word = 1; word < count; word++) {
        size_t step = 0;
        while (strcmp(steps[step].name, words[word]) != 0)
            CHECK(++step == sizeof steps / sizeof *steps);
        steps[step].take();
    }
    return 0;
}
