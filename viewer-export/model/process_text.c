/* Processes and devices in words. */
#include "viewer-export/format/units.h"
#include "viewer-export/model/model.h"

#include <CL/cl.h>

const char *device_type_name(uint64_t type)
{
    if (type & CL_DEVICE_TYPE_GPU)
        return "GPU";
    if (type & CL_DEVICE_TYPE_CPU)
        return "CPU";
    if (type & CL_DEVICE_TYPE_ACCELERATOR)
        return "accelerator";
    return type & CL_DEVICE_TYPE_CUSTOM ? "custom" : "unknown";
}

bool is_presented_as_gpu(const char *platform, uint64_t claimed_type)
{
    return g_str_equal(platform, "clscope") && claimed_type == CL_DEVICE_TYPE_GPU;
}

char *process_name(const struct process *process)
{
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(process->command_line, NULL, &words, NULL))
        return g_strdup(*process->command_line ? process->command_line : "process");
    g_autofree char *program = g_path_get_basename(words[0]);
    if (!g_str_has_prefix(program, "python") || !words[1] || words[1][0] == '-')
        return g_steal_pointer(&program);
    return g_path_get_basename(words[1]);
}

char *process_flaws(const struct process *process)
{
    if (process->ended && !process->lost_events)
        return NULL;
    GString *text = g_string_new(NULL);
    if (process->damaged_bytes) {
        g_string_append_printf(
            text, "Its file is damaged or cut off, and the events in %s of it are missing. ",
            units_bytes((double)process->damaged_bytes).text);
    } else if (!process->ended) {
        g_string_append(text,
                        process->abrupt
                            ? "It called _exit or exec with commands pending. "
                            : "The recording was not closed: the process crashed, was killed or is "
                              "still running. ");
        if (process->running_kernel)
            g_string_append_printf(text, "Kernel '%s' was running. ",
                                   kernel_title(process->running_kernel));
        else if (process->awaited_kernel)
            g_string_append_printf(text, "Kernel '%s' was enqueued and not seen to finish. ",
                                   kernel_title(process->awaited_kernel));
    }
    if (process->lost_events)
        g_string_append_printf(text, "%s lost, so counts and times are too low.",
                               units_of(process->lost_events, "event was", "events were").text);
    return g_strchomp(g_string_free(text, false));
}

char *model_flaws(const struct model *model)
{
    const struct run_flaws *flaws = &model->flaws;
    GString *text = g_string_new(NULL);
    if (flaws->fatal_signal)
        g_string_append_printf(text, "The program was ended by signal %u. ", flaws->fatal_signal);
    if (flaws->unrecorded_processes)
        g_string_append_printf(text, "%s could not record, so counts and times are too low. ",
                               units_of(flaws->unrecorded_processes, "process", "processes").text);
    if (flaws->lost_events)
        g_string_append_printf(text, "That lost %s.",
                               units_of(flaws->lost_events, "event", "events").text);
    g_strchomp(text->str);
    return g_string_free(text, text->len == 0);
}
