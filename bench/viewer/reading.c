/* reading [MILLIONS [KIND...]]: times the subcommands that read a recording, on recordings of that
 * many million events. */
#include "support/macros.h"
#include "viewer-export/summary.h"
#include "viewer-export/timeline/export.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const all_kinds[] = {"calls",   "launches",  "groups",  "threads", "queues",
                                        "kernels", "processes", "sources", NULL};

static const char *const commands[][4] = {
    {"export", "--no-thin"},
    {"export"},
    {"report"},
    {"report", "--format=json"},
    {"report", "--format=csv"},
    {"report", "--format=html"},
    {"log"},
};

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
            printf(" %7.1f", (double)status.st_size / (double)result.slices);
        fflush(stdout);
        _exit(0);
    }
    wait(NULL);
}

static void measure(const char *folder, const char *kind, double millions)
{
    g_autofree char *workload = g_build_filename(folder, "bench_viewer_workload", NULL);
    g_autofree char *clscope = g_build_filename(folder, "../../bin/clscope", NULL);
    g_autofree char *recording = g_dir_make_tmp("clscope-bench-XXXXXX", NULL);
    g_autofree char *events = g_strdup_printf("%.0f", millions * 1e6);
    run((const char *[]){workload, recording, kind, events, NULL});

    printf("%-10s", kind);
    double megabytes = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(commands); i++) {
        struct cost cost =
            run((const char *[]){clscope, commands[i][0], recording, commands[i][1], NULL});
        megabytes = MAX(megabytes, cost.megabytes);
        printf(" %7.3f", cost.seconds);
        fflush(stdout);
    }
    printf(" %7.0f", megabytes);
    if (millions <= 2)
        print_bytes_per_slice(recording);
    putchar('\n');
    run((const char *[]){"rm", "-r", recording, NULL});
}

int main(int count, char **words)
{
    double millions = count > 1 ? g_ascii_strtod(words[1], NULL) : 1;
    g_autofree char *folder = g_path_get_dirname(words[0]);
    printf("Seconds for %g million events, peak MiB of any command, and the trace's bytes a slice\n"
           "%-10s no-thin  export    text    json     csv    html     log     MiB   bytes\n"
           "%-10s %7.3f %7.3f %7.3f %7.3f %7.3f %7.3f %7s %7d %7d\n",
           millions, "", "at most", 0.5 * millions, 0.5 * millions, 0.3 * millions, 0.3 * millions,
           0.3 * millions, 0.3 * millions, "", 256, 16);
    for (const char *const *kind = count > 2 ? (const char *const *)words + 2 : all_kinds; *kind;
         kind++)
        measure(folder, *kind, millions);
    return EXIT_SUCCESS;
}
