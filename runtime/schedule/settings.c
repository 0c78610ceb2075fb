#include "runtime/schedule/settings.h"

#include "support/message.h"

#include <sched.h>
#include <stdlib.h>

/* A setting's text, NULL when it is not set, and the option or variable that gave it. */
struct setting {
    const char *label;
    const char *text;
};

static struct setting choose(const char *option, const char *value, const char *variable)
{
    if (value)
        return (struct setting){option, value};
    const char *text = getenv(variable);
    return (struct setting){variable, text && text[0] ? text : NULL};
}

static bool read_threads(unsigned *threads)
{
    struct setting setting = choose(NULL, NULL, "CLSCOPE_THREADS");
    *threads = 0;
    if (!setting.text)
        return true;
    char *end;
    long count = strtol(setting.text, &end, 10);
    if (*end || count < 1 || count > MAX_WORKERS) {
        message("%s cannot be '%s'; use a number from 1 to %d", setting.label, setting.text,
                MAX_WORKERS);
        return false;
    }
    *threads = (unsigned)count;
    return true;
}

static bool read_emulated_cores(const struct topology *topology, struct setting speeds,
                                struct core_list *cores)
{
    if (!core_list_parse(speeds.label, speeds.text, cores))
        return false;
    struct core_list *real = malloc(sizeof *real);
    if (real)
        topology_pick_cores(topology, cores->count, sched_getcpu(), real);
    for (unsigned i = 0; real && i < cores->count; i++)
        cores->cores[i].cpu = real->cores[i].cpu;
    free(real);
    return true;
}

bool pool_settings_read(const struct topology *topology, const char *scheduler,
                        const char *emulate_cores, struct pool_settings *settings)
{
    struct setting name = choose("--scheduler", scheduler, "CLSCOPE_SCHEDULER");
    struct setting speeds = choose("--emulate-cores", emulate_cores, "CLSCOPE_EMULATE_CORES");
    unsigned threads;
    settings->scheduler = (struct scheduler){0};
    settings->emulated = speeds.text;
    if ((name.text && !scheduler_parse(name.label, name.text, &settings->scheduler)) ||
        !read_threads(&threads))
        return false;
    if (!settings->emulated)
        topology_pick_cores(topology, threads, sched_getcpu(), &settings->cores);
    else if (!read_emulated_cores(topology, speeds, &settings->cores))
        return false;
    return scheduler_check(settings->scheduler, &settings->cores);
}

bool pool_settings_valid(const char *scheduler, const char *emulate_cores)
{
    struct topology *topology = topology_load(NULL);
    struct pool_settings settings;
    bool valid = topology && pool_settings_read(topology, scheduler, emulate_cores, &settings);
    topology_destroy(topology);
    return valid;
}
