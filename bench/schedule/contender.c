#include "bench/schedule/contender.h"

#include "examples/session.h"
#include "support/files.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GROUP_ITEMS = 64, MOST_STREAMED_GROUPS = 1 << 17, WARM_UP_ROUNDS = 4, MOST_ROUNDS = 500 };

static const char source[] =
    "__attribute__((reqd_work_group_size(64, 1, 1)))\n"
    "kernel void compute(global float *out, int steps, int pattern) {\n"
    "    uint group = get_group_id(0), hash = (group * 2654435761u + 12345) >> 24;\n"
    "    if (pattern == 1) steps = (long)steps * 2 * (group + 1) / (get_num_groups(0) + 1);\n"
    "    if (pattern == 2) steps = (long)steps * 3 * hash * hash >> 16;\n"
    "    float x = get_local_id(0);\n"
    "    for (int i = 0; i < steps; i++) x = x * 0.999f + 0.5f;\n"
    "    if (x < 0) out[0] = x;\n"
    "}\n"
    "kernel void stream(global float *y, global const float *x) {\n"
    "    y[get_global_id(0)] += x[get_global_id(0)];\n"
    "}\n";

struct client {
    struct session session;
    cl_kernel compute, stream;
};

const char *built_file(const char *relative)
{
    static char path[PATH_MAX];
    char from_bench[NAME_MAX];
    snprintf(from_bench, sizeof from_bench, "../%s", relative);
    CHECK(!installed_path(from_bench, path));
    return path;
}

int usable_cpus(void)
{
    cpu_set_t mask;
    CHECK(sched_getaffinity(0, sizeof mask, &mask));
    return CPU_COUNT(&mask);
}

static struct client open_client(void)
{
    struct client client = {.session = session_open(0)};
    cl_program program = session_program(&client.session, source, "");
    client.compute = session_kernel(program, "compute");
    client.stream = session_kernel(program, "stream");
    size_t bytes = sizeof(float) * GROUP_ITEMS * MOST_STREAMED_GROUPS;
    void *zeros = allocate(bytes);
    for (cl_uint i = 0; i < 2; i++) {
        cl_mem buffer = session_buffer(&client.session, bytes, zeros);
        SET_ARGUMENT(client.stream, i, buffer);
        SET_ARGUMENT(client.compute, 0, buffer);
    }
    free(zeros);
    return client;
}

static void launch_kernels(const struct client *client, struct workload workload)
{
    cl_kernel kernel = workload.pattern == PATTERN_STREAM ? client->stream : client->compute;
    cl_int pattern = workload.pattern;
    SET_ARGUMENT(client->compute, 1, workload.steps);
    SET_ARGUMENT(client->compute, 2, pattern);
    for (int i = 1; i <= workload.launches; i++) {
        session_launch(&client->session, kernel, workload.groups * GROUP_ITEMS, GROUP_ITEMS);
        if (!workload.pipelined || i == workload.launches)
            CHECK(clFinish(client->session.queue));
    }
}

static void *multiply(void *steps)
{
    volatile float start = 1;
    float x = start;
    for (size_t i = 0; i < (size_t)steps; i++)
        x = x * 0.999F + 0.5F;
    start = x;
    return NULL;
}

static void run_plain_threads(struct workload workload, int count)
{
    static pthread_t threads[CPU_SETSIZE];
    size_t steps = workload.groups * (size_t)workload.steps * (size_t)workload.launches;
    cpu_set_t usable, one;
    sched_getaffinity(0, sizeof usable, &usable);
    for (int i = 0, cpu = 0; i < count; i++, cpu++) {
        while (!CPU_ISSET(cpu, &usable))
            cpu++;
        CPU_ZERO(&one);
        CPU_SET(cpu, &one);
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        pthread_attr_setaffinity_np(&attributes, sizeof one, &one);
        CHECK(pthread_create(&threads[i], &attributes, multiply, (void *)(steps / (size_t)count)));
        pthread_attr_destroy(&attributes);
    }
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void serve(int requests, int answers)
{
    const char *threads = getenv("CLSCOPE_THREADS");
    struct client client = open_client();
    for (struct workload workload; read(requests, &workload, sizeof workload) > 0;) {
        double begin = seconds_now();
        if (workload.pattern == PATTERN_THREADS)
            run_plain_threads(workload, threads ? (int)strtol(threads, NULL, 10) : usable_cpus());
        else
            launch_kernels(&client, workload);
        double ns = (seconds_now() - begin) * 1e9 / workload.launches;
        /* Lets the workers fall asleep before the next contender starts. */
        usleep(300);
        write_all(answers, &ns, sizeof ns);
    }
}

struct contender contender_start(const char *const *settings)
{
    int requests[2], answers[2];
    CHECK(pipe(requests));
    CHECK(pipe(answers));
    fflush(stdout);
    pid_t process = fork();
    if (process == 0) {
        close(requests[1]);
        setenv("OCL_ICD_VENDORS", built_file("lib/libclscope-cpu.so"), 0);
        setenv("CLSCOPE_SPECIALISE", "always", 0);
        for (; *settings; settings++)
            putenv(strdup(*settings));
        serve(requests[0], answers[1]);
        _exit(0);
    }
    close(requests[0]);
    close(answers[1]);
    return (struct contender){process, requests[1], answers[0]};
}

void contenders_stop(const struct contender *contenders, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        kill(contenders[i].process, SIGKILL);
        waitpid(contenders[i].process, NULL, 0);
        close(contenders[i].requests);
        close(contenders[i].answers);
    }
}

static double take_turn(const struct contender *contender, struct workload workload)
{
    double ns;
    CHECK(!write_all(contender->requests, &workload, sizeof workload));
    CHECK(read(contender->answers, &ns, sizeof ns) != sizeof ns);
    return ns;
}

static int rising(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, rising);
    return values[count / 2];
}

void contenders_race(const struct contender *contenders, size_t count, struct workload workload,
                     int rounds, struct result *results)
{
    double(*times)[MOST_ROUNDS] = allocate(count * sizeof *times);
    for (int round = -WARM_UP_ROUNDS; round < rounds; round++) {
        for (size_t turn = 0; turn < count; turn++) {
            size_t i = (turn + (size_t)(round + WARM_UP_ROUNDS)) % count;
            times[i][round < 0 ? 0 : round] = take_turn(&contenders[i], workload);
        }
    }
    for (size_t i = count; i--;) {
        double ratios[MOST_ROUNDS];
        for (int round = 0; round < rounds; round++)
            ratios[round] = times[i][round] / times[0][round];
        results[i] = (struct result){median(times[i], rounds), median(ratios, rounds)};
    }
    free(times);
}
