/* Commands on their queues' tracks, and the arrows between them. */
#include "support/macros.h"
#include "viewer-export/format/opencl_names.h"
#include "viewer-export/timeline/state.h"

/* An arrow's id must be on its source when that is written, so commands are held back for a while.
 * A wait for one that finished more than this many commands earlier gets no arrow. */
enum { HELD_COMMANDS = 8192 };

struct held_command {
    struct command command; /* its waits_for is a copy, until the arrows are made */
    GArray *flows_in, *flows_out;
};

struct queue_view {
    struct track *running, *waiting;
    uint64_t last_start;
};

static void clear_held(void *pointer)
{
    struct held_command *held = pointer;
    g_free(held->command.waits_for);
    g_clear_pointer(&held->flows_in, g_array_unref);
    g_clear_pointer(&held->flows_out, g_array_unref);
}

GArray *queues_new_held(void)
{
    GArray *held = g_array_new(false, false, sizeof(struct held_command));
    g_array_set_clear_func(held, clear_held);
    return held;
}

static struct queue_view *queue_view(struct timeline *timeline, const struct command *command)
{
    struct queue *queue = command->queue;
    if (!queue->view) {
        struct track *group = timeline_process(timeline, command->process)->group;
        g_autofree char *running =
            g_strdup_printf("Queue %u (%s) %s", queue->number,
                            device_type_name(queue->device->type), queue->device->name);
        g_autofree char *waiting = g_strdup_printf("Queue %u next in line", queue->number);
        struct queue_view *view = queue->view = timeline_new_view(timeline, sizeof *view);
        view->running = trace_track(group, running);
        view->waiting = trace_track(group, waiting);
    }
    return queue->view;
}

static void add_rate(struct timeline *timeline, const struct command *command)
{
    struct process_view *view = timeline_process(timeline, command->process);
    struct counter **rate = &view->rates[command->direction];
    if (!*rate) {
        g_autofree char *name =
            g_strconcat("Transfer GB/s, ", transfer_label(command->direction), NULL);
        *rate = trace_counter(view->group, name);
    }
    counter_add(*rate, command->started, command->ended,
                (double)command->bytes / (double)(command->ended - command->started));
}

static uint32_t waiting_name(struct timeline *timeline, uint32_t name)
{
    GArray *names = timeline->waiting_names;
    if (name >= names->len)
        g_array_set_size(names, name + 1);
    if (!g_array_index(names, uint32_t, name)) {
        g_autofree char *text =
            g_strconcat("waiting: ", trace_name_text(timeline->trace, name), NULL);
        g_array_index(names, uint32_t, name) = trace_name(timeline->trace, text);
    }
    return g_array_index(names, uint32_t, name);
}

/* Shows the command that is next in line, since a row for each of thousands would bury the rest. */
static void add_wait(struct timeline *timeline, const struct command *command, uint32_t name)
{
    struct queue_view *view = queue_view(timeline, command);
    uint64_t begin = max_u64(command->queued, view->last_start);
    view->last_start = max_u64(view->last_start, command->started);
    if (begin < command->started && command->queued)
        track_add_slice(view->waiting, &(struct slice){.begin = begin,
                                                       .end = command->started,
                                                       .name = waiting_name(timeline, name),
                                                       .category = timeline->words.waiting});
}

struct command_slice {
    struct slice slice;
    struct annotation annotations[SLICE_MAX_ANNOTATIONS];
    struct size_text global_size, local_size;
    struct quantity error;
};

static void annotate(struct command_slice *drawn, struct annotation annotation)
{
    drawn->annotations[drawn->slice.annotation_count++] = annotation;
}

static void describe_kind(struct timeline *timeline, const struct command *command,
                          struct command_slice *drawn)
{
    if (command->kind == COMMAND_KERNEL) {
        drawn->slice.name = timeline_kernel_name(timeline, command->kernel);
        drawn->slice.category = timeline->words.kernel;
        drawn->global_size = size_as_text(command->size.global, command->size.dimensions);
        drawn->local_size = size_as_text(command->size.local, command->size.dimensions);
        annotate(drawn, (struct annotation){.name = timeline->words.global_size,
                                            .text = drawn->global_size.text});
        if (command->size.local[0])
            annotate(drawn, (struct annotation){.name = timeline->words.local_size,
                                                .text = drawn->local_size.text});
    } else if (command->kind == COMMAND_TRANSFER) {
        drawn->slice.name = timeline->transfer_names[command->direction];
        drawn->slice.category = timeline->words.transfer;
        annotate(drawn, (struct annotation){.name = timeline->words.bytes,
                                            .integer = (int64_t)command->bytes,
                                            .adds_up = true});
    } else {
        drawn->slice.name = command->has_call ? timeline_function_name(timeline, command->function)
                                              : timeline->words.command;
        drawn->slice.category = timeline->words.command;
    }
}

static void describe_outcome(struct timeline *timeline, const struct command *command,
                             struct command_slice *drawn)
{
    if (command->status != 0) {
        drawn->error = opencl_result_name(command->status);
        drawn->slice.category = timeline->words.failed;
        annotate(drawn,
                 (struct annotation){.name = timeline->words.error, .text = drawn->error.text});
        return;
    }
    annotate(drawn, (struct annotation){.name = timeline->words.queued_ns,
                                        .integer = (int64_t)(command->started - command->queued)});
    annotate(drawn,
             (struct annotation){.name = timeline->words.submitted_ns,
                                 .integer = (int64_t)(command->started - command->submitted)});
    add_wait(timeline, command, drawn->slice.name);
    if (command->kind == COMMAND_TRANSFER && transfer_has_rate(command->direction))
        add_rate(timeline, command);
}

static void add_flow(GArray **flows, uint64_t id)
{
    if (!*flows)
        *flows = g_array_new(false, false, sizeof id);
    g_array_append_val(*flows, id);
}

static void write_command(struct timeline *timeline, struct held_command *held)
{
    const struct command *command = &held->command;
    struct command_slice drawn;
    uint64_t from_call = enqueue_flow(command);
    drawn.slice = (struct slice){.begin = command->started,
                                 .end = command->ended,
                                 .annotations = drawn.annotations,
                                 .flows_in = &from_call,
                                 .flow_in_count = command->has_call};
    if (held->flows_in) {
        g_array_append_vals(held->flows_in, &from_call, command->has_call);
        drawn.slice.flows_in = (uint64_t *)(void *)held->flows_in->data;
        drawn.slice.flow_in_count = held->flows_in->len;
    }
    if (held->flows_out) {
        drawn.slice.flows_out = (uint64_t *)(void *)held->flows_out->data;
        drawn.slice.flow_out_count = held->flows_out->len;
    }
    describe_kind(timeline, command, &drawn);
    describe_outcome(timeline, command, &drawn);
    track_add_slice(queue_view(timeline, command)->running, &drawn.slice);
}

static unsigned hash_command(const void *pointer)
{
    const struct command *command = pointer;
    return (unsigned)(command->id ^ command->id >> 32) + command->process->pid * 7919;
}

static int equal_commands(const void *left, const void *right)
{
    const struct command *a = left, *b = right;
    return a->id == b->id && a->process == b->process;
}

static GHashTable *index_held(GArray *held)
{
    GHashTable *index = g_hash_table_new(hash_command, equal_commands);
    for (unsigned i = 0; i < held->len; i++)
        g_hash_table_add(index, &g_array_index(held, struct held_command, i));
    return index;
}

/* A wait whose command has not come yet is kept for the next time. */
static void link_dependencies(struct timeline *timeline)
{
    g_autoptr(GHashTable) index = NULL;
    for (unsigned i = 0; i < timeline->held->len; i++) {
        struct held_command *held = &g_array_index(timeline->held, struct held_command, i);
        struct command *command = &held->command;
        for (uint32_t wait = command->wait_count; wait-- > 0;) {
            index = index ?: index_held(timeline->held);
            struct command wanted = {.id = command->waits_for[wait], .process = command->process};
            struct held_command *source = g_hash_table_lookup(index, &wanted);
            if (!source)
                continue;
            timeline->last_dependency += 2;
            add_flow(&source->flows_out, timeline->last_dependency);
            add_flow(&held->flows_in, timeline->last_dependency);
            command->waits_for[wait] = command->waits_for[--command->wait_count];
        }
    }
}

static void write_oldest(struct timeline *timeline, unsigned count)
{
    link_dependencies(timeline);
    for (unsigned i = 0; i < count; i++)
        write_command(timeline, &g_array_index(timeline->held, struct held_command, i));
    g_array_remove_range(timeline->held, 0, count);
}

void queues_add_command(void *data, const struct command *command)
{
    struct timeline *timeline = data;
    struct held_command held = {.command = *command};
    /* A command that failed may have no times. */
    if (!command->started)
        held.command.started = held.command.ended = max_u64(command->call_begin, command->queued);
    if (!held.command.started ||
        !timeline_shows(timeline, held.command.started, held.command.ended))
        return;
    held.command.waits_for = g_memdup2(command->waits_for, command->wait_count * sizeof(uint64_t));
    if (command->kind == COMMAND_KERNEL && command->execution && command->execution->code)
        memcpy(held.command.size.local, command->execution->local_size, sizeof command->size.local);
    g_array_append_val(timeline->held, held);
    if (timeline->held->len == 2 * HELD_COMMANDS)
        write_oldest(timeline, HELD_COMMANDS);
}

void queues_flush(struct timeline *timeline)
{
    write_oldest(timeline, timeline->held->len);
}
