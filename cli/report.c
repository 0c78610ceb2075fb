#include "viewer-export/report/report.h"
#include "cli/default_recording.h"
#include "cli/subcommand.h"
#include "support/message.h"

#include <math.h>
#include <stdlib.h>

enum { EXIT_REGRESSION = 3 };

static int format = FORMAT_TEXT;
static const char *kernel, *baseline_directory;
static double fail_above = INFINITY;

/* Gives the exit status of --fail-above. */
static int judge(const struct report *report, const struct model *baseline)
{
    g_autoptr(GPtrArray) obstacles = report_obstacles(report, baseline);
    g_autofree char *slower = report_regressions(report);
    fflush(stdout);
    for (unsigned i = 0; i < obstacles->len; i++)
        message("cannot judge the change: %s", (char *)obstacles->pdata[i]);
    if (slower)
        message("more than %g%% slower than the baseline: %s", fail_above, slower);
    return slower || obstacles->len > 0 ? EXIT_REGRESSION : EXIT_SUCCESS;
}

static int print_report(const struct model *model, const struct model *baseline)
{
    g_autoptr(GError) error = NULL;
    struct report *report =
        report_new(model, (struct report_request){kernel, baseline, fail_above / 100}, &error);
    if (!report)
        return subcommand_fail(error);
    report_print(report, format, stdout);
    int status = isfinite(fail_above) ? judge(report, baseline) : EXIT_SUCCESS;
    report_free(report);
    return status;
}

static int run(char **operands)
{
    if (isfinite(fail_above) && !baseline_directory) {
        message("--fail-above needs --baseline DIR");
        return EXIT_USAGE;
    }
    g_autoptr(GError) error = NULL;
    g_autofree char *directory = default_recording_find(operands[0], &error);
    enum model_depth depth = report_depth(format, kernel);
    struct model *model = directory ? model_read(directory, depth, NULL, &error) : NULL;
    struct model *baseline = model && baseline_directory
                                 ? model_read(baseline_directory, MODEL_STATISTICS, NULL, &error)
                                 : NULL;
    int status = error ? subcommand_fail(error) : print_report(model, baseline);
    model_free(model);
    model_free(baseline);
    return status;
}

static const struct subcommand subcommand = {
    .name = "report",
    .position = 20,
    .summary = "say where a run's time went, and what to do about it",
    .operands = "[DIR]",
    .description = "Ranks a run's kernels, transfers and calls, and lists findings with their "
                   "remedies.\n" DEFAULT_RECORDING_HELP,
    .options =
        (const struct subcommand_option[]){
            {"format", 'f', "FORMAT", "how to print it", format_choices, .choice = &format},
            {"kernel", 'k', "NAME", "show this kernel in detail, down to its source lines",
             .text = &kernel},
            {"baseline", 'b', "DIR", "compare with this earlier run", .text = &baseline_directory},
            {"fail-above", 0, "PERCENT",
             "exit with status 3 if a kernel or transfer is this much slower than the baseline, "
             "and not within the noise; or if either run is incomplete, empty or lacks a kernel",
             .number = &fail_above},
            {0}},
    .examples =
        (const struct subcommand_example[]){
            {"clscope report", "report on the latest run"},
            {"clscope report --kernel blur", "show the hot lines of the kernel 'blur'"},
            {"clscope report --format html > report.html", "make a page to keep or send"},
            {"clscope report after --baseline before --fail-above 10",
             "fail a CI job when something got 10% slower"},
            {0}},
    .run = run,
};
DECLARE_SUBCOMMAND(subcommand)
