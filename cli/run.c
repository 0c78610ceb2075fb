#include "cli/launch.h"
#include "cli/lttng_session.h"
#include "cli/subcommand.h"
#include "runtime/schedule/settings.h"
#include "support/choice.h"
#include "support/device_type.h"
#include "support/files.h"
#include "support/message.h"
#include "tracepoints/budget.h"
#include "tracepoints/filter.h"
#include "tracepoints/preload.h"
#include "viewer-export/summary.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_CANNOT_RUN = 126, EXIT_NO_PROGRAM = 127 };

static struct {
    const char *output;
    bool force;
    bool lttng;
    const char *runtime;
    const char *device_type;
    const char *scheduler;
    const char *emulate_cores;
    const char *detail;
    const char *kernels;
    const char *events;
    const char *delay;
    const char *duration;
    const char *max_size;
} options;

/* An option stands in for its variable. Gives the value that the program will get, or NULL. */
static const char *setting(const char *option, const char *variable)
{
    const char *value = option ?: getenv(variable);
    return value && value[0] ? value : NULL;
}

static bool filters_valid(void)
{
    unsigned kinds;
    uint64_t ns;
    return filter_parse_kinds(options.events ? "--events" : "CLSCOPE_EVENTS",
                              setting(options.events, "CLSCOPE_EVENTS"), &kinds) &&
           filter_parse_seconds(options.delay ? "--delay" : "CLSCOPE_DELAY",
                                setting(options.delay, "CLSCOPE_DELAY"), &ns) &&
           filter_parse_seconds(options.duration ? "--duration" : "CLSCOPE_DURATION",
                                setting(options.duration, "CLSCOPE_DURATION"), &ns);
}

/* Those that the built-in runtime would otherwise refuse only once the program uses it. */
static bool runtime_settings_valid(void)
{
    const char *drivers = getenv("CLSCOPE_DEVICES");
    for (char word[MAX_WORD_BYTES]; list_next_word(&drivers, word);)
        if (choice_find("CLSCOPE_DEVICES", word, driver_choices) < 0)
            return false;
    return choice_from_environment("CLSCOPE_SAMPLING", sampling_choices) >= 0 &&
           choice_from_environment("CLSCOPE_SPECIALISE", specialising_choices) >= 0 &&
           choice_from_environment("CLSCOPE_TARGET", target_choices) >= 0 &&
           pool_settings_valid(options.scheduler, options.emulate_cores);
}

/* The setting that asks for a GPU, as the user wrote it, or NULL. */
static const char *request_for_gpu(void)
{
    if (options.device_type)
        return g_str_equal(options.device_type, "gpu") ? "--device-type gpu" : NULL;
    return device_type_is_gpu() ? DEVICE_TYPE_VARIABLE "=gpu" : NULL;
}

/* Fills in the runtime that the other options imply. */
static bool choose_runtime(void)
{
    const char *implying = options.scheduler       ? "--scheduler"
                           : options.emulate_cores ? "--emulate-cores"
                           : options.detail        ? "--detail"
                                                   : request_for_gpu();
    if (implying && options.runtime && g_str_equal(options.runtime, "system")) {
        message("%s needs the built-in runtime, which --runtime system rules out", implying);
        return false;
    }
    if (implying)
        options.runtime = runtime_choices[RUNTIME_BUILTIN];
    if ((!options.runtime && choice_from_environment("CLSCOPE_RUNTIME", runtime_choices) < 0) ||
        (!options.device_type && !device_type_is_valid()) ||
        (!options.detail && choice_from_environment("CLSCOPE_DETAIL", detail_choices) < 0))
        return false;

    char path[PATH_MAX];
    if (g_strcmp0(setting(options.runtime, "CLSCOPE_RUNTIME"), "builtin") == 0 &&
        !(installed_path(RUNTIME_PATH, path) && access(path, R_OK) == 0)) {
        message("%s needs the built-in runtime, which this clscope was built without",
                implying ?: "--runtime builtin");
        return false;
    }
    return true;
}

static int record(char **command, const char *directory, uint64_t size_limit, GError **error)
{
    /* The two sinks share a limit equally. */
    bool limited = size_limit != NO_SIZE_LIMIT;
    size_limit /= limited && options.lttng ? 2 : 1;
    g_autofree char *max_size = limited ? g_strdup_printf("%" G_GUINT64_FORMAT, size_limit) : NULL;
    // clang-format off
    const char *const settings[] = {
        "CLSCOPE_RUNTIME", options.runtime,
        DEVICE_TYPE_VARIABLE, options.device_type,
        "CLSCOPE_SCHEDULER", options.scheduler,
        "CLSCOPE_EMULATE_CORES", options.emulate_cores,
        "CLSCOPE_DETAIL", options.detail,
        "CLSCOPE_KERNELS", options.kernels,
        "CLSCOPE_EVENTS", options.events,
        "CLSCOPE_DELAY", options.delay,
        "CLSCOPE_DURATION", options.duration,
        MAX_SIZE_VARIABLE, max_size,
        NULL};
    // clang-format on
    struct lttng_session *session =
        options.lttng ? lttng_session_start(directory, size_limit, error) : NULL;
    if (options.lttng && !session)
        return -1;
    int status = launch_run(&(struct launch){command, directory, settings, false}, error);
    g_autoptr(GError) trouble = NULL;
    if (session && !lttng_session_finish(session, &trouble))
        subcommand_fail(trouble);
    return status;
}

static bool has_events(const char *directory)
{
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_str_has_suffix(name, RECORDING_SUFFIX))
            return true;
    return false;
}

static int run(char **command)
{
    g_autoptr(GError) error = NULL;
    uint64_t size_limit = NO_SIZE_LIMIT;
    if (!choose_runtime() || !runtime_settings_valid() || !filters_valid() ||
        !budget_parse_size(options.max_size ? "--max-size" : MAX_SIZE_VARIABLE,
                           setting(options.max_size, MAX_SIZE_VARIABLE), &size_limit))
        return EXIT_USAGE;
    if (!launch_check_program(command[0], &error)) {
        subcommand_fail(error);
        return error->code == G_FILE_ERROR_NOENT ? EXIT_NO_PROGRAM : EXIT_CANNOT_RUN;
    }
    if (options.lttng && !lttng_session_check(&error))
        return subcommand_fail(error);
    const char *given = setting(options.output, "CLSCOPE_OUTPUT");
    g_autofree char *directory = given ? g_strdup(given) : launch_directory_create_default(&error);
    if (!directory || (given && !launch_directory_create(given, options.force, &error)))
        return subcommand_fail(error);

    int status = record(command, directory, size_limit, &error);
    if (status < 0) {
        subcommand_fail(error);
        return EXIT_CANNOT_RUN;
    }
    /* This comes first, since it waits for helpers that may still hold the directory. */
    bool left_children = launch_left_children();
    /* Of a job's ranks, the last to end reports on all. */
    bool in_use = recording_directory_in_use(directory);
    if (launch_job() && in_use)
        return status;
    if (in_use || left_children) {
        message("a child of %s is still running, and goes on recording in %s; run 'clscope report' "
                "once it has ended",
                command[0], directory);
        if (!has_events(directory))
            return status;
    }
    if (!summarise_recording(directory, size_limit, stderr, &error))
        subcommand_fail(error);
    return status;
}

static const struct subcommand subcommand = {
    .name = "run",
    .position = 10,
    .summary = "trace a program, print its report and write its timeline",
    .operands = "PROGRAM [ARGUMENT...]",
    .runs_program = true,
    .description =
        "Runs the program, and every process that it starts, with the tracing layer. The recording "
        "and its timeline, " TRACE_FILE_NAME ", go into the output directory, and the report goes "
        "to stderr. The exit status is the program's, or 128 + N if signal N ended it.\n"
        "The program sees the OpenCL platforms that it always sees, and the built-in CPU runtime "
        "only if there are none. Work-groups and source lines need that runtime: --runtime builtin "
        "makes it the only platform, and --device-type gpu, --scheduler, --emulate-cores and "
        "--detail imply that.",
    .options =
        (const struct subcommand_option[]){
            {"output", 'o', "DIR", "record into this new directory, and not clscope-N",
             .text = &options.output},
            {"force", 'f', NULL, "replace a recording that is already there",
             .flag = &options.force},
            {"runtime", 0, "NAME", "whose platforms the program sees", runtime_choices,
             .text = &options.runtime},
            {"device-type", 0, "TYPE", DEVICE_TYPE_HELP, device_type_choices,
             .text = &options.device_type},
            {"scheduler", 0, "NAME",
             "how work-groups are handed out: hybrid, static, dynamic, guided, steal, p-only or "
             "e-only",
             .text = &options.scheduler},
            {"emulate-cores", 0, "SPEEDS", "make a worker of each speed, such as 1,0.4",
             .text = &options.emulate_cores},
            {"detail", 0, "LEVEL", "whether even short work-groups are timed one by one",
             detail_choices, .text = &options.detail},
            {"lttng", 0, NULL, "also write an LTTng trace, into DIR/" LTTNG_DIRECTORY_NAME,
             .flag = &options.lttng},
            {"kernels", 0, "PATTERNS",
             "record only launches of these kernels, such as 'gemm*,scan'",
             .text = &options.kernels},
            {"events", 0, "KINDS",
             "record only these of calls, kernels, transfers, other-commands, builds, work-groups, "
             "samples and annotations",
             .text = &options.events},
            {"delay", 0, "SECONDS", "start recording this long after a process starts",
             .text = &options.delay},
            {"duration", 0, "SECONDS", "stop recording after this long, and let the program run on",
             .text = &options.duration},
            {"max-size", 0, "SIZE",
             "stop recording before the directory outgrows this, such as 500M",
             .text = &options.max_size},
            {0},
        },
    .examples =
        (const struct subcommand_example[]){
            {"clscope run -- ./app", "trace a program on its usual device"},
            {"clscope run --runtime builtin -o slow -- python3 app.py",
             "see work-groups and source lines, on the CPU"},
            {"clscope run --device-type gpu -- ./app",
             "the same for a program that insists on a GPU"},
            {"clscope run --kernels 'gemm*' --delay 5 --duration 1 -- ./app",
             "record one second of some kernels"},
            {0},
        },
    .run = run,
};

DECLARE_SUBCOMMAND(subcommand)
