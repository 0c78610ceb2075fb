#include "viewer-export/call_log.h"

#include "support/message.h"
#include "tracepoints/entry_points.h"
#include "viewer-export/format/digits.h"
#include "viewer-export/format/opencl_names.h"
#include "viewer-export/format/suggestion.h"
#include "viewer-export/format/text.h"
#include "viewer-export/model/model.h"

#include <fnmatch.h>

struct call_log {
    bool chosen[FUNCTION_COUNT];
    bool only_errors;
    uint64_t start; /* of the first process */
    GString *line;
    FILE *out;
};

static bool choose_functions(struct call_log *log, const char *name, GError **error)
{
    g_autofree char *pattern =
        strpbrk(name, "*?[") ? g_strdup(name) : g_strconcat("*", name, "*", NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (int function = 0; function < FUNCTION_COUNT; function++) {
        /* clEnqueueReadBuffer does not also mean clEnqueueReadBufferRect. */
        if (g_str_equal(name, entry_point_name(function)))
            return log->chosen[function] = true;
        g_ptr_array_add(names, (char *)entry_point_name(function));
    }
    bool any = false;
    for (int function = 0; function < FUNCTION_COUNT; function++)
        if (fnmatch(pattern, entry_point_name(function), FNM_CASEFOLD) == 0)
            any = log->chosen[function] = true;
    if (!any) {
        g_autofree char *suggestion = suggestion_for(name, names);
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "no OpenCL function matches '%s'.%s", name, suggestion);
    }
    return any;
}

/* GLib's own functions, which are not inlined, would take most of the time. */
static inline char *make_room(GString *line, size_t bytes)
{
    size_t length = line->len;
    if (length + bytes >= line->allocated_len)
        g_string_truncate(g_string_set_size(line, length + bytes), length);
    return line->str + length;
}

static inline void append(GString *line, const char *text)
{
    line->len = (size_t)(stpcpy(make_room(line, strlen(text)), text) - line->str);
}

static inline void append_number(GString *line, const char *lead, uint64_t number, unsigned base,
                                 int fewest)
{
    append(line, lead);
    char *end = write_digits(make_room(line, MAX_DIGITS), number, base, fewest);
    line->len = (size_t)(end - line->str);
}

static void append_value(GString *line, enum argument_kind kind, uint64_t word)
{
    switch (kind) {
    case ARGUMENT_NUMBER:
    case ARGUMENT_SIZE:
        append_number(line, "", word, 10, 1);
        break;
    case ARGUMENT_SIGNED:
        append_number(line, (int64_t)word < 0 ? "-" : "", (int64_t)word < 0 ? -word : word, 10, 1);
        break;
    case ARGUMENT_BOOLEAN:
        append(line, word ? "true" : "false");
        break;
    case ARGUMENT_CONSTANT:
        append(line, opencl_constant_name(word).text);
        break;
    case ARGUMENT_MEMORY_FLAGS:
        opencl_append_flags(line, FLAGS_MEMORY, word);
        break;
    case ARGUMENT_MAP_FLAGS:
        opencl_append_flags(line, FLAGS_MAP, word);
        break;
    case ARGUMENT_QUEUE_FLAGS:
        opencl_append_flags(line, FLAGS_QUEUE, word);
        break;
    case ARGUMENT_DEVICE_TYPE:
        opencl_append_flags(line, FLAGS_DEVICE_TYPE, word);
        break;
    default:
        append_number(line, word ? "0x" : "", word, 16, 1);
    }
}

static void append_name(GString *line, const struct argument *argument, bool first)
{
    append(line, first ? "" : ", ");
    append(line, argument->name);
    append(line, "=");
}

static void append_arguments(GString *line, const struct repeated_calls_event *call)
{
    const struct entry_point *entry = entry_point_find(call->function);
    append(line, entry->name);
    append(line, "(");
    for (uint32_t i = 0; i < entry->argument_count; i++) {
        append_name(line, &entry->arguments[i], i == 0);
        append_value(line, entry->arguments[i].kind, call->arguments.items[i]);
    }
    if (entry->list && call->arguments.count > entry->argument_count) {
        append_name(line, entry->list, entry->argument_count == 0);
        for (uint32_t i = entry->argument_count; i < call->arguments.count; i++) {
            append(line, i == entry->argument_count ? "[" : ", ");
            append_value(line, entry->list->kind, call->arguments.items[i]);
        }
        append(line, "]");
    }
    append(line, ")");
}

static void append_command(GString *line, const struct command *command)
{
    if (command->kind == COMMAND_KERNEL) {
        const struct launch_size *size = &command->size;
        g_autofree char *name = text_printable(kernel_title(command->kernel));
        append(line, "  ");
        append(line, name);
        append(line, " global ");
        append(line, size_as_text(size->global, size->dimensions).text);
        append(line, " local ");
        append(line, size->local[0] ? size_as_text(size->local, size->dimensions).text : "auto");
    } else if (command->kind == COMMAND_TRANSFER) {
        append_number(line, "  ", command->bytes, 10, 1);
        append(line, " bytes ");
        append(line, transfer_label(command->direction));
    }
}

static void print_call(struct call_log *log, const struct process *process,
                       const struct thread *thread, const struct repeated_calls_event *call)
{
    GString *line = g_string_truncate(log->line, 0);
    uint64_t since = call->begin > log->start ? call->begin - log->start : 0;
    append_number(line, "", since / 1000000000, 10, 1);
    append_number(line, ".", since % 1000000000, 10, 9);
    if (process->rank >= 0)
        append_number(line, " rank ", (uint64_t)process->rank, 10, 1);
    append_number(line, " ", process->pid, 10, 1);
    append_number(line, "/", thread->id, 10, 1);
    append(line, " ");
    append_arguments(line, call);
    append(line, " = ");
    append(line, call->result ? opencl_result_name(call->result).text : "CL_SUCCESS");
    append_number(line, " <", call->total_ns, 10, 1);
    append(line, " ns");
    if (call->count > 1) {
        append_number(line, " in ", call->count, 10, 1);
        append(line, " calls");
    }
    append(line, ">");
    if (thread->enqueued)
        append_command(line, thread->enqueued);
    append(line, "\n");
    fwrite_unlocked(line->str, 1, line->len, log->out);
}

static void take_event(void *data, struct process *process, struct thread *thread,
                       const struct event *event)
{
    struct call_log *log = data;
    if (event->type == EVENT_process_start && !log->start)
        log->start = event->process_start.started;
    if (event->type != EVENT_call && event->type != EVENT_repeated_calls)
        return;
    struct repeated_calls_event calls =
        event->type == EVENT_call ? call_as_repeated(&event->call) : event->repeated_calls;
    if (log->chosen[calls.function] && (calls.result != 0 || !log->only_errors))
        print_call(log, process, thread, &calls);
}

bool call_log_print(const char *directory, struct call_filter filter, FILE *out, GError **error)
{
    g_autoptr(GString) line = g_string_new(NULL);
    struct call_log log = {.only_errors = filter.only_errors, .line = line, .out = out};
    g_auto(GStrv) names = g_strsplit(filter.names ?: "*", ",", 0);
    for (char **name = names; *name; name++)
        if (!choose_functions(&log, *name, error))
            return false;

    struct model *model =
        model_read(directory, MODEL_OUTLINE,
                   &(struct model_observer){.data = &log, .event = take_event}, error);
    if (!model)
        return false;
    fflush(out);
    if (!model->complete || model->omissions->len > 0 || model->calls->len == 0)
        message("calls may be missing; 'clscope report' says why");
    if (model->presented_as_gpu)
        message("the device was a " PRESENTED_TYPE);
    model_free(model);
    return true;
}
