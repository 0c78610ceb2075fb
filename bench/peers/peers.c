#include "bench/peers/peers.h"

#include "examples/session.h"

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_DRIVERS = 8 };

/* What a measuring process hands back. */
struct turn {
    char platform[128];
    double seconds[];
};

struct contender {
    const char *icd;
    char platform[128];
    double *seconds; /* for each figure, a time for each round */
};

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static void take_turn(const char *icd, struct turn *turn, void (*measure)(double *seconds))
{
    pid_t child = fork();
    if (child == 0) {
        setenv("OCL_ICD_VENDORS", icd, 1);
        measure(turn->seconds);
        cl_platform_id platform;
        CHECK(clGetPlatformIDs(1, &platform, NULL));
        CHECK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof turn->platform, turn->platform,
                                NULL));
        _exit(EXIT_SUCCESS);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
        errx(EXIT_FAILURE, "the run on %s failed", icd);
}

static void print_time(double seconds)
{
    if (seconds < 1e-6)
        printf(" %13.0f ns", seconds * 1e9);
    else if (seconds < 1e-3)
        printf(" %13.2f us", seconds * 1e6);
    else
        printf(" %13.2f ms", seconds * 1e3);
}

static void print_table(const struct figure *figures, size_t count, unsigned rounds,
                        const struct contender *contenders, size_t drivers)
{
    printf("%-32s", "");
    for (size_t driver = 0; driver < drivers; driver++)
        printf(" %16.16s", contenders[driver].platform);
    puts(drivers > 1 ? "  speed-up  target" : "");

    double log_sum = 0, worst = INFINITY;
    for (size_t figure = 0; figure < count; figure++) {
        double ours = 0, best_peer = INFINITY;
        printf("%-32s", figures[figure].name);
        for (size_t driver = 0; driver < drivers; driver++) {
            double seconds = median(contenders[driver].seconds + figure * rounds, rounds);
            print_time(seconds);
            if (driver == 0)
                ours = seconds;
            else
                best_peer = fmin(best_peer, seconds);
        }
        double speed_up = best_peer / ours, target = figures[figure].target;
        if (drivers > 1)
            printf(" %9.2f %7.2f%s", speed_up, target, speed_up < target ? "  missed" : "");
        putchar('\n');
        log_sum += log(speed_up);
        worst = fmin(worst, speed_up);
    }
    if (drivers > 1)
        printf("speed-up: geometric mean %.2f, worst %.2f\n", exp(log_sum / (double)count), worst);
}

void peers_compare(const struct figure *figures, size_t count, unsigned rounds,
                   void (*measure)(double *seconds))
{
    struct contender contenders[MAX_DRIVERS] = {{.icd = RUNTIME_PATH}};
    size_t drivers = 1;
    const char *setting = getenv("CLSCOPE_BENCH_PEERS");
    char *peers = strdup(setting ? setting : ""), *rest = peers;
    for (const char *icd; drivers < MAX_DRIVERS && (icd = strsep(&rest, ":"));)
        if (icd[0])
            contenders[drivers++].icd = icd;

    size_t turn_bytes = sizeof(struct turn) + count * sizeof(double);
    struct turn *turn =
        mmap(NULL, turn_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (turn == MAP_FAILED)
        err(EXIT_FAILURE, "mmap");
    double *seconds = allocate(drivers * count * rounds * sizeof *seconds);
    fflush(stdout);
    for (unsigned round = 0; round < rounds; round++) {
        for (size_t driver = 0; driver < drivers; driver++) {
            struct contender *contender = &contenders[driver];
            take_turn(contender->icd, turn, measure);
            memcpy(contender->platform, turn->platform, sizeof turn->platform);
            contender->seconds = seconds + driver * count * rounds;
            for (size_t figure = 0; figure < count; figure++)
                contender->seconds[figure * rounds + round] = turn->seconds[figure];
        }
    }
    print_table(figures, count, rounds, contenders, drivers);
    munmap(turn, turn_bytes);
    free(seconds);
    free(peers);
}
