#include "cli/default_recording.h"
#include "cli/subcommand.h"
#include "support/message.h"
#include "viewer-export/compare/machine.h"
#include "viewer-export/compare/print.h"
#include "viewer-export/compare/simulation.h"

#include <stdlib.h>

#define SIMULATED_TRACE_NAME "simulated.pftrace"

static struct {
    const char *cores;
    const char *topology;
    const char *schedulers;
    const char *output;
    int format;
} options;

/* Returns the status to exit with, or 0 to go on. */
static int choose_cores(struct core_list *cores)
{
    if (!options.cores == !options.topology) {
        message("simulate needs either --cores, such as 8x1,16x0.55, or --topology FILE.xml");
        return EXIT_USAGE;
    }
    if (options.cores)
        return core_list_parse("--cores", options.cores, cores) ? 0 : EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    struct topology *topology = machine_load(options.topology, &error);
    if (!topology)
        return subcommand_fail(error);
    simulation_cores(topology, cores);
    topology_destroy(topology);
    return 0;
}

static int simulate(struct comparison *comparison, struct stack *stack, const char *operand)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *directory = default_recording_find(operand, &error);
    if (!directory || !simulation_run(comparison, stack, directory, &error))
        return subcommand_fail(error);
    g_autofree char *path =
        g_strdup(options.output) ?: g_build_filename(directory, SIMULATED_TRACE_NAME, NULL);
    /* A recording that is read-only still gives its table. */
    bool written = stack_write(stack, path, &error);
    comparison_print(comparison, options.format, stdout);
    return written ? EXIT_SUCCESS : subcommand_fail(error);
}

static int run(char **operands)
{
    struct core_list cores;
    int status = choose_cores(&cores);
    if (status)
        return status;
    struct comparison *comparison = comparison_new(&cores, options.schedulers, 1);
    if (!comparison)
        return EXIT_USAGE;
    struct stack *stack = stack_new(comparison);
    status = simulate(comparison, stack, operands[0]);
    stack_free(stack);
    comparison_free(comparison);
    return status;
}

static const struct subcommand subcommand = {
    .name = "simulate",
    .position = 70,
    .summary = "replay a recording under each scheduler, on another machine's cores",
    .operands = "[DIR]",
    .description =
        "Takes each work-group's cost from a recording made on the built-in runtime, and hands the "
        "groups out to other cores with the runtime's own schedulers. It prints the table of "
        "'clscope compare' and writes its timeline. A speed of 1 is that of the recording's "
        "fastest cores. Memory bandwidth, caches and waking are not "
        "simulated.\n" DEFAULT_RECORDING_HELP,
    .options =
        (const struct subcommand_option[]){
            {"cores", 0, "SPEEDS", "the cores and their speeds, such as 8x1,16x0.55",
             .text = &options.cores},
            {"topology", 0, "FILE", "the cores of the machine in this hwloc XML file",
             .text = &options.topology},
            {"schedulers", 0, "NAMES", SCHEDULERS_HELP, .text = &options.schedulers},
            {"output", 'o', "FILE", "write the timeline here, and not to DIR/" SIMULATED_TRACE_NAME,
             .text = &options.output},
            {"format", 0, "FORMAT", "how to print it", format_choices, .choice = &options.format},
            {0},
        },
    .examples =
        (const struct subcommand_example[]){
            {"clscope simulate --cores 8x1,16x0.55", "replay the latest run on 8 + 16 cores"},
            {"clscope simulate slow --topology laptop.xml",
             "replay it on the machine where 'lstopo laptop.xml' was run"},
            {0},
        },
    .run = run,
};
DECLARE_SUBCOMMAND(subcommand)
