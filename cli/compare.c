#include "cli/default_recording.h"
#include "cli/launch.h"
#include "cli/subcommand.h"
#include "runtime/schedule/settings.h"
#include "support/device_type.h"
#include "support/message.h"
#include "viewer-export/compare/print.h"
#include "viewer-export/compare/runs.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_REPEATS = 1000 };

static struct {
    const char *output;
    bool force;
    const char *device_type;
    const char *schedulers;
    const char *emulate_cores;
    double repeats;
    int format;
} options = {.repeats = 5};

/* Returns NULL after a message. */
static struct comparison *plan_comparison(void)
{
    if (options.repeats < 1 || options.repeats > MOST_REPEATS || fmod(options.repeats, 1) != 0) {
        message("--repeats cannot be %g; use a whole number from 1 to %d", options.repeats,
                MOST_REPEATS);
        return NULL;
    }
    if (!options.device_type && !device_type_is_valid())
        return NULL;
    struct topology *topology = topology_load(NULL);
    struct pool_settings settings;
    struct comparison *comparison = NULL;
    if (topology &&
        pool_settings_read(topology, policy_names[POLICY_HYBRID], options.emulate_cores, &settings))
        comparison = comparison_new(&settings.cores, options.schedulers, (unsigned)options.repeats);
    if (comparison) {
        comparison->emulated = settings.emulated;
        if (settings.cores.count > topology->cpu_count)
            comparison_add_note(comparison,
                                "There are more workers than CPUs, so these times say little. "
                                "'clscope simulate' stands in for a larger machine.");
    }
    topology_destroy(topology);
    return comparison;
}

/* Returns the status to exit with, or 0 to go on. */
static int record_run(const struct comparison *comparison, char **command, const char *directory,
                      unsigned contender, unsigned round)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *recording = run_directory(comparison, directory, contender, round);
    const char *scheduler = comparison_contender(comparison, contender)->name;
    // clang-format off
    const char *const settings[] = {
        "CLSCOPE_RUNTIME", "builtin",
        DEVICE_TYPE_VARIABLE, options.device_type,
        "CLSCOPE_DEVICES", "pthread",
        "CLSCOPE_SAMPLING", "off",
        "CLSCOPE_SPECIALISE", "always",
        "CLSCOPE_SCHEDULER", scheduler,
        "CLSCOPE_EMULATE_CORES", options.emulate_cores,
        NULL};
    // clang-format on
    message("%s, run %u of %u", scheduler, round + 1, comparison->rounds);
    int status = launch_run(&(struct launch){command, recording, settings, true}, &error);
    if (status > 0)
        message("%s ended with status %d under %s, so nothing is compared; its recording is %s",
                command[0], status, scheduler, recording);
    return status < 0 ? subcommand_fail(error) : status;
}

static int compare(struct comparison *comparison, char **command)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *directory =
        g_strdup(options.output) ?: default_directory_new("clscope-compare");
    if (!launch_check_program(command[0], &error) ||
        !launch_directory_create(directory, options.force, &error))
        return subcommand_fail(error);

    /* Each round starts with another scheduler, so that none always follows the same one. */
    unsigned count = comparison->contenders->len;
    for (unsigned run = 0; run < count * comparison->rounds; run++) {
        unsigned round = run / count;
        int status = record_run(comparison, command, directory, (run + round) % count, round);
        if (status)
            return status;
    }
    if (!runs_compare(comparison, directory, &error))
        return subcommand_fail(error);
    comparison_print(comparison, options.format, stdout);
    return EXIT_SUCCESS;
}

static int run(char **command)
{
    struct comparison *comparison = plan_comparison();
    if (!comparison)
        return EXIT_USAGE;
    int status = compare(comparison, command);
    comparison_free(comparison);
    return status;
}

static const struct subcommand subcommand = {
    .name = "compare",
    .position = 60,
    .summary = "run a program under each scheduler, and show them side by side",
    .operands = "PROGRAM [ARGUMENT...]",
    .runs_program = true,
    .description =
        "Runs the program on the built-in runtime under each way of handing out work-groups, in "
        "turns and repeatedly. For each kernel and scheduler it prints the time, the ideal time, "
        "the idle time and each kind of core's share, and it names the winner.\n"
        "The output directory gets each run's recording, and one timeline with the schedulers "
        "stacked. The program's own output goes to stderr.",
    .options =
        (const struct subcommand_option[]){
            {"output", 'o', "DIR", "write into this new directory, and not clscope-compare-N",
             .text = &options.output},
            {"force", 'f', NULL, "replace a comparison that is already there",
             .flag = &options.force},
            {"device-type", 0, "TYPE", DEVICE_TYPE_HELP, device_type_choices,
             .text = &options.device_type},
            {"schedulers", 0, "NAMES", SCHEDULERS_HELP, .text = &options.schedulers},
            {"emulate-cores", 0, "SPEEDS", "make a worker of each speed, such as 1,0.4",
             .text = &options.emulate_cores},
            {"repeats", 'r', "COUNT", "run each scheduler this many times, and not 5",
             .number = &options.repeats},
            {"format", 0, "FORMAT", "how to print it", format_choices, .choice = &options.format},
            {0},
        },
    .examples =
        (const struct subcommand_example[]){
            {"clscope compare -- ./app", "compare every scheduler that suits this CPU"},
            {"clscope compare --emulate-cores 1,0.4 --schedulers static,hybrid -- ./app",
             "see what equal shares cost beside a slow core"},
            {0},
        },
    .run = run,
};
DECLARE_SUBCOMMAND(subcommand)
