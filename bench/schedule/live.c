/* Times the policies, the pool and tracing on the built-in runtime.
 *
 * usage: live [emulated|equal|shared|fine|scaling|lengths|tracing]... */
#include "bench/schedule/contender.h"
#include "examples/session.h"
#include "support/macros.h"

#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TURN_NS = 10000000 };

static int cpus;
static double step_ns;

static void calibrate(void)
{
    struct contender alone = CONTENDER("CLSCOPE_THREADS=1");
    struct workload workload = {PATTERN_EVEN, 100, 10000, 1, false};
    struct result result;
    contenders_race(&alone, 1, workload, 9, &result);
    contenders_stop(&alone, 1);
    step_ns = result.ns / ((double)workload.groups * workload.steps);
}

/* As many launches as fill a turn. */
static struct workload work(enum pattern pattern, size_t groups, double group_ns)
{
    double launch_ns = 1000 + (double)groups * group_ns / cpus;
    return (struct workload){pattern, groups, (int)(group_ns / step_ns),
                             (int)ceil(TURN_NS / launch_ns), false};
}

/* The second contender's time over the first's. */
static double duel(struct contender first, struct contender second, struct workload workload,
                   int rounds)
{
    struct contender both[] = {first, second};
    struct result results[2];
    contenders_race(both, 2, workload, rounds, results);
    contenders_stop(both, 2);
    return results[1].ratio;
}

static void emulated(void)
{
    const char *cores = "CLSCOPE_EMULATE_CORES=1,0.4";
    printf("  hybrid over static, 2,000 even groups    %.2fx   target 1.65, ideal 1.75\n",
           duel(CONTENDER(cores), CONTENDER(cores, "CLSCOPE_SCHEDULER=static"),
                work(PATTERN_EVEN, 2000, 5000), 15));
    printf("  hybrid over dynamic, 5 long groups       %.2fx   target 1.15, ideal 1.25\n",
           duel(CONTENDER(cores), CONTENDER(cores, "CLSCOPE_SCHEDULER=dynamic"),
                work(PATTERN_EVEN, 5, 2000000), 15));
}

struct named_workload {
    const char *name;
    struct workload workload;
};

static void race_policies(const struct named_workload *cases, size_t count, int rounds)
{
    static const char *const names[] = {"hybrid", "static", "dynamic", "guided", "steal"};
    struct contender contenders[ARRAY_LENGTH(names)];
    printf("  %-30s %9s", "time over hybrid's", "hybrid us");
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        char setting[64];
        snprintf(setting, sizeof setting, "CLSCOPE_SCHEDULER=%s", names[i]);
        contenders[i] = CONTENDER(setting);
        printf(i ? " %8s" : "%.0s", names[i]);
    }
    puts("");
    for (size_t row = 0; row < count; row++) {
        struct result results[ARRAY_LENGTH(names)];
        contenders_race(contenders, ARRAY_LENGTH(names), cases[row].workload, rounds, results);
        printf("  %-30s %9.1f", cases[row].name, results[0].ns / 1000);
        for (size_t i = 1; i < ARRAY_LENGTH(names); i++)
            printf(" %8.3f", results[i].ratio);
        puts("");
    }
    contenders_stop(contenders, ARRAY_LENGTH(names));
}

static void equal(void)
{
    size_t n = (size_t)cpus;
    const struct named_workload cases[] = {
        {"even, groups of 100 ns", work(PATTERN_EVEN, 20000 * n, 100)},
        {"even, groups of 10 us", work(PATTERN_EVEN, 200 * n, 10000)},
        {"even, 4 groups a worker", work(PATTERN_EVEN, 4 * n, 500000)},
        {"even, launches of 20 us", work(PATTERN_EVEN, 200 * n, 100)},
        {"rising", work(PATTERN_RISING, 200 * n, 10000)},
        {"scattered, 8 groups a worker", work(PATTERN_SCATTERED, 8 * n, 250000)},
        {"stream, 512 KiB a worker", work(PATTERN_STREAM, 1024 * n, 10)},
        {"stream, 64 MiB", work(PATTERN_STREAM, 1 << 17, 20)},
    };
    race_policies(cases, ARRAY_LENGTH(cases), 21);
    puts("  target: none below 0.980");
}

static void shared(void)
{
    size_t n = (size_t)cpus;
    struct named_workload cases[] = {
        {"launches of 20 us", work(PATTERN_EVEN, 200 * n, 100)},
        {"launches of 1 ms", work(PATTERN_EVEN, 100 * n, 10000)},
        {"launches of 20 ms", work(PATTERN_EVEN, 200 * n, 100000)},
    };
    /* A turn must span several of the system's time slices. */
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
        cases[i].workload.launches *= 3;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    pid_t rival = fork();
    if (rival == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (sched_setaffinity(0, sizeof one, &one);;)
            seconds_now();
    }
    race_policies(cases, ARRAY_LENGTH(cases), 5);
    kill(rival, SIGKILL);
    waitpid(rival, NULL, 0);
}

static void fine(void)
{
    printf("  hybrid over dynamic:1, groups of 100 ns  %.2fx   target 1.3 on 16 CPUs\n",
           duel(CONTENDER("CLSCOPE_SCHEDULER=hybrid"), CONTENDER("CLSCOPE_SCHEDULER=dynamic:1"),
                work(PATTERN_EVEN, 10000 * (size_t)cpus, 100), 15));
}

static void scaling(void)
{
    struct contender both[] = {CONTENDER("CLSCOPE_SCHEDULER=hybrid"),
                               CONTENDER("CLSCOPE_THREADS=1")};
    struct result kernel[2], threads[2];
    contenders_race(both, 2, work(PATTERN_EVEN, 1000 * (size_t)cpus, 20000), 7, kernel);
    contenders_race(both, 2, work(PATTERN_THREADS, 1000 * (size_t)cpus, 20000), 7, threads);
    contenders_stop(both, 2);
    printf("  a kernel %.2fx, plain threads %.2fx: %.0f%%   target 90%%\n", kernel[1].ratio,
           threads[1].ratio, 100 * kernel[1].ratio / threads[1].ratio);
}

static void lengths(void)
{
    struct contender both[] = {CONTENDER("CLSCOPE_SCHEDULER=hybrid"),
                               CONTENDER("CLSCOPE_THREADS=1")};
    printf("  %14s %14s %9s %14s %9s\n", "one worker us", "waited for us", "speed-up",
           "pipelined us", "speed-up");
    for (size_t groups = 8; groups <= 32768; groups *= groups < 128 ? 2 : 4) {
        struct workload workload = work(PATTERN_EVEN, groups, 100);
        workload.launches = workload.launches / cpus + 1;
        struct result waited[2], pipelined[2];
        contenders_race(both, 2, workload, 7, waited);
        workload.pipelined = true;
        contenders_race(both, 2, workload, 7, pipelined);
        printf("  %14.2f %14.2f %9.2f %14.2f %9.2f\n", waited[1].ns / 1000, waited[0].ns / 1000,
               waited[1].ratio, pipelined[0].ns / 1000, pipelined[1].ratio);
    }
    contenders_stop(both, 2);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void tracing(void)
{
    char output[] = "CLSCOPE_OUTPUT=/tmp/clscope-bench-XXXXXX", layer[PATH_MAX + 32];
    char *directory = output + strcspn(output, "/");
    CHECK(!mkdtemp(directory));
    snprintf(layer, sizeof layer, "OPENCL_LAYERS=%s", built_file("lib/libclscope.so"));
    struct contender contenders[] = {
        CONTENDER("OPENCL_LAYERS="),
        CONTENDER(layer, output, "CLSCOPE_SAMPLING=off"),
        CONTENDER(layer, output),
        CONTENDER(layer, output, "CLSCOPE_SAMPLING=timer"),
    };
    static const double group_times[] = {100, 20000, 250000};
    printf("  %-28s %10s %12s %12s\n", "added to launches of 1 ms", "unsampled", "by default",
           "by timer");
    for (size_t i = 0; i < ARRAY_LENGTH(group_times); i++) {
        struct result results[ARRAY_LENGTH(contenders)];
        struct workload workload =
            work(PATTERN_EVEN, (size_t)(1e6 * cpus / group_times[i]), group_times[i]);
        /* Turns are long, so that the timer's signals and the rings' draining fall within them. */
        workload.launches *= 3;
        contenders_race(contenders, ARRAY_LENGTH(contenders), workload, 21, results);
        printf("  groups of %9.1f us %15.1f%% %11.1f%% %11.1f%%\n", group_times[i] / 1000,
               100 * results[1].ratio - 100, 100 * results[2].ratio - 100,
               100 * results[3].ratio - 100);
    }
    puts("  target: at most 2%");
    contenders_stop(contenders, ARRAY_LENGTH(contenders));
    nftw(directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static const struct {
    const char *name, *title;
    void (*run)(void);
} sections[] = {
    {"emulated", "On emulated cores of speeds 1 and 0.4", emulated},
    {"equal", "On equal cores", equal},
    {"shared", "While another process spins on one CPU", shared},
    {"fine", "Handing out short groups", fine},
    {"scaling", "Speed-up of compute-bound work over one CPU", scaling},
    {"lengths", "Launches of each length, beside a pool of one", lengths},
    {"tracing", "Tracing", tracing},
};

int main(int count, char **words)
{
    setlinebuf(stdout);
    cpus = usable_cpus();
    calibrate();
    printf("%d CPUs\n", cpus);
    for (size_t i = 0; i < ARRAY_LENGTH(sections); i++) {
        bool wanted = count == 1;
        for (int word = 1; word < count; word++)
            wanted |= strcmp(words[word], sections[i].name) == 0;
        if (wanted) {
            printf("\n%s\n", sections[i].title);
            sections[i].run();
        }
    }
    return 0;
}
