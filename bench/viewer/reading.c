/* reading [MILLIONS [KIND...]]: times the subcommands that read a recording, on recordings of that
 * many million events. */
#include "support/macros.h"
#include "tracepoints/recording_directory.h"
#include "viewer-export/summary.h"
#include "viewer-export/timeline/export.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* More would take minutes. */
enum { MOST_MILLIONS_SIMULATED = 10 };

struct kind {
    const char *name;
    double simulated; /* the share of the events that compare and simulate get; 0 without groups */
};

/* Simulating takes time for each range that is handed out, and `short` has many for each event. */
static const struct kind kinds[] = {{"calls", 0},    {"launches", 0},  {"groups", 1},
                                    {"short", 0.05}, {"threads", 0},   {"queues", 0},
                                    {"kernels", 1},  {"processes", 1}, {"sources", 0}};

static const char *const formats[] = {"--format=text", "--format=json", "--format=csv",
                                      "--format=html"};

static char *clscope, *workload;

struct cost {
    double seconds, megabytes;
};

static struct cost run(const char *const *words)
{
    gint64 begin = g_get_monotonic_time();
    GPid child;
    int status = -1;
    struct rusage usage;
    GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL |
                        G_SPAWN_STDERR_TO_DEV_NULL | G_SPAWN_SEARCH_PATH;
    if (!g_spawn_async(NULL, (char **)words, NULL, flags, NULL, NULL, &child, NULL) ||
        wait4(child, &status, 0, &usage) < 0 || status != 0) {
        fprintf(stderr, "%s %s failed\n", words[0], words[1]);
        exit(EXIT_FAILURE);
    }
    return (struct cost){(double)(g_get_monotonic_time() - begin) / 1e6,
                         (double)usage.ru_maxrss / 1024};
}

/* In a child, whose memory would otherwise count toward that of the commands started later. */
static void print_bytes_per_slice(const char *recording)
{
    fflush(stdout);
    if (fork() == 0) {
        g_autofree char *path = g_build_filename(recording, TRACE_FILE_NAME, NULL);
        struct export_result result;
        struct stat status;
        if (export_timeline(recording, path, (struct export_options){.keep_every_slice = true},
                            &result, NULL) &&
            stat(path, &status) == 0)
            printf(" %8.1f", (double)status.st_size / (double)result.slices);
        fflush(stdout);
        _exit(0);
    }
    wait(NULL);
}

/* The caller removes it, and frees its name. */
static char *record(const char *kind, double millions)
{
    char *recording = g_dir_make_tmp("clscope-bench-XXXXXX", NULL);
    g_autofree char *events = g_strdup_printf("%.0f", millions * 1e6);
    run((const char *[]){workload, recording, kind, events, NULL});
    return recording;
}

/* Prints the seconds, and raises `megabytes` to the command's peak. */
static void print_cost(double *megabytes, const char *const *words)
{
    struct cost cost = run(words);
    *megabytes = MAX(*megabytes, cost.megabytes);
    printf(" %8.3f", cost.seconds);
    fflush(stdout);
}

#define TIME(megabytes, ...) print_cost(megabytes, (const char *[]){clscope, __VA_ARGS__, NULL})

static void measure_reading(const struct kind *kind, double millions)
{
    g_autofree char *recording = record(kind->name, millions);
    double megabytes = 0;
    printf("%-10s", kind->name);
    TIME(&megabytes, "export", recording, "--no-thin");
    TIME(&megabytes, "export", recording);
    for (size_t i = 0; i < ARRAY_LENGTH(formats); i++)
        TIME(&megabytes, "report", recording, formats[i]);
    TIME(&megabytes, "report", recording, "--baseline", recording);
    TIME(&megabytes, "log", recording);
    printf(" %8.0f", megabytes);
    if (millions <= 2)
        print_bytes_per_slice(recording);
    putchar('\n');
    run((const char *[]){"rm", "-r", recording, NULL});
}

/* The program under comparison only links the recording into place, so the time is clscope's. */
static void measure_schedulers(const struct kind *kind, double millions)
{
    static const char script[] = "ln \"$0\"/*" RECORDING_SUFFIX " \"$CLSCOPE_OUTPUT\"";
    g_autofree char *recording = record(kind->name, millions * kind->simulated);
    g_autofree char *comparison = g_strconcat(recording, "-compared", NULL);
    double megabytes = 0;
    printf("%-10s %8g", kind->name, millions * kind->simulated);
    TIME(&megabytes, "compare", "-o", comparison, "--schedulers=static,hybrid", "--repeats=3",
         g_str_equal(kind->name, "groups") ? "--emulate-cores=16x1" : "--emulate-cores=2x1", "--",
         "sh", "-c", script, recording);
    printf(" %8.0f", megabytes);
    megabytes = 0;
    TIME(&megabytes, "simulate", recording, "--cores=8x1,16x0.55", "--format=json");
    printf(" %8.0f\n", megabytes);
    run((const char *[]){"rm", "-r", recording, comparison, NULL});
}

int main(int count, char **words)
{
    double millions = count > 1 ? g_ascii_strtod(words[1], NULL) : 1;
    const char *const *chosen = count > 2 ? (const char *const *)words + 2 : NULL;
    g_autofree char *folder = g_path_get_dirname(words[0]);
    workload = g_build_filename(folder, "bench_viewer_workload", NULL);
    clscope = g_build_filename(folder, "../../bin/clscope", NULL);

    printf("Seconds for %g million events, peak MiB of any command, and the trace's bytes a slice\n"
           "%-10s  no-thin   export     text     json      csv     html baseline      log      MiB"
           "    bytes\n%-10s %8.3f %8.3f %8.3f %8.3f %8.3f %8.3f %8.3f %8s %8d %8d\n",
           millions, "", "at most", 0.5 * millions, 0.5 * millions, 0.3 * millions, 0.3 * millions,
           0.3 * millions, 0.3 * millions, 0.6 * millions, "", 256, 16);
    for (const struct kind *kind = kinds; kind < kinds + ARRAY_LENGTH(kinds); kind++)
        if (!chosen || g_strv_contains(chosen, kind->name))
            measure_reading(kind, millions);

    if (millions > MOST_MILLIONS_SIMULATED)
        return EXIT_SUCCESS;
    printf("\nSeconds and peak MiB to compare 6 runs, and to simulate 7 schedulers on 24 cores\n"
           "%-10s millions  compare      MiB simulate      MiB\n",
           "");
    for (const struct kind *kind = kinds; kind < kinds + ARRAY_LENGTH(kinds); kind++)
        if (kind->simulated > 0 && (!chosen || g_strv_contains(chosen, kind->name)))
            measure_schedulers(kind, millions);
    return EXIT_SUCCESS;
}
