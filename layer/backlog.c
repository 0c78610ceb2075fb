#include "layer/backlog.h"

#include "layer/call.h"
#include "layer/queues.h"

#include <stdlib.h>

enum {
    FIRST_BATCH = 4,
    MAX_BATCH = 32,
    /* Only bounds the backlog: an idle queue is the cheapest time to ask a driver. */
    CHECK_INTERVAL = 1024,
    /* How many running commands a look at an unordered backlog passes over. */
    PATIENCE = 64,
    /* How many abandoned queues each release of a queue pays to look at. */
    LOOKS_PER_RELEASE = 8,
};

/* The driver is asked with no lock held, so two threads may sight one command. Each then knows that
 * it is recorded before returning from its wait, and the first to get the lock records it. */
struct sighting {
    struct command *command;
    bool ended;
    cl_int status;
    struct command_clock_times times;
};

static struct queue *_Atomic abandoned_queues;
static atomic_size_t abandoned_count;

static void destroy_command(struct object *object)
{
    struct command *command = (struct command *)object;
    if (command->timed_event)
        driver->clReleaseEvent(command->timed_event);
    object_drop(command->queue);
    free(command);
}

const struct object_class command_class = {destroy_command};

static void sight(struct sighting *sighting)
{
    cl_event event = sighting->command->timed_event;
    if (!QUERY_VALUE(sighting->status, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS))
        sighting->status = CL_INVALID_EVENT;
    sighting->ended = sighting->status <= CL_COMPLETE;
    struct command_clock_times *times = &sighting->times;
    *times = (struct command_clock_times){0};
    if (sighting->status != CL_COMPLETE)
        return;
    (void)QUERY_VALUE(times->queued, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_QUEUED);
    (void)QUERY_VALUE(times->submitted, clGetEventProfilingInfo, event,
                      CL_PROFILING_COMMAND_SUBMIT);
    (void)QUERY_VALUE(times->started, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START);
    (void)QUERY_VALUE(times->ended, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END);
}

static struct command_clock_times map_times(struct queue *queue, const struct sighting *sighting,
                                            uint64_t now)
{
    const struct command *command = sighting->command;
    struct host_bounds bounds = {command->call_begin, command->call_end,
                                 .seen_ended = max_u64(now, command->call_end)};
    if (sighting->times.started >= queue->backlog.last_device_end)
        bounds.earliest_start = queue->backlog.last_host_end;

    pthread_mutex_lock(&queue->device->clock_lock);
    struct command_clock_times times =
        device_clock_map(&queue->device->clock, sighting->times, &bounds);
    pthread_mutex_unlock(&queue->device->clock_lock);
    return times;
}

static void record_times(struct queue *queue, const struct sighting *sighting, uint64_t now)
{
    struct command_clock_times times = map_times(queue, sighting, now);
    if (sighting->times.ended) {
        queue->backlog.last_device_end = sighting->times.ended;
        queue->backlog.last_host_end = times.ended;
    }
    TRACE_AT(now, command_times, sighting->command->id, sighting->status, times.queued,
             times.submitted, times.started, times.ended);
}

/* Records the commands that have ended, and moves them from the backlog to `finished`. */
static void record_ended(struct queue *queue, const struct sighting *sightings, size_t count,
                         struct command **finished)
{
    struct backlog *backlog = &queue->backlog;
    pthread_mutex_lock(&backlog->lock);
    uint64_t now = timebase_now();
    /* A first enqueue is slow and its bounds loose, so the clock learns from the next ones. */
    for (size_t i = 1; !backlog->last_host_end && i < count; i++)
        if (sightings[i].ended)
            map_times(queue, &sightings[i], now);
    for (size_t i = 0; i < count; i++) {
        struct command *command = sightings[i].command;
        if (!sightings[i].ended || !command_is_pending(command))
            continue;
        record_times(queue, &sightings[i], now);
        *(command->previous ? &command->previous->next : &backlog->first) = command->next;
        *(command->next ? &command->next->previous : &backlog->last) = command->previous;
        backlog->count--;
        atomic_store_explicit(&command->pending, false, memory_order_release);
        command->next = *finished;
        *finished = command;
    }
    pthread_mutex_unlock(&backlog->lock);
}

/* Lets go of finished commands, but for those whose prerequisites are still to be looked at. */
static void dismiss(struct command *finished, struct command **to_follow)
{
    while (finished) {
        struct command *command = finished;
        finished = command->next;
        if (command->prerequisite_count) {
            command->next = *to_follow;
            *to_follow = command;
        } else {
            object_drop(command);
        }
    }
}

/* Takes references to the commands after `passed`, or from the first. */
static size_t take_batch(struct backlog *backlog, const struct command *passed,
                         struct sighting *batch, size_t most, size_t *patience)
{
    size_t count = 0;
    pthread_mutex_lock(&backlog->lock);
    if (!backlog->out_of_order && !backlog->shared)
        *patience = 1;
    struct command *command = passed && passed->pending ? passed->next : backlog->first;
    for (; command && count < most; command = command->next)
        batch[count++].command = object_share(command);
    pthread_mutex_unlock(&backlog->lock);
    return count;
}

/* Goes through the backlog until it has met `patience` commands that are still running. */
static void scan(struct queue *queue, size_t patience, struct command **to_follow)
{
    struct sighting batch[MAX_BATCH];
    struct command *passed = NULL;
    for (size_t most = FIRST_BATCH; patience; most = min_u64(2 * most, MAX_BATCH)) {
        size_t count = take_batch(&queue->backlog, passed, batch, most, &patience), sighted = 0;
        for (; sighted < count && patience; sighted++) {
            sight(&batch[sighted]);
            if (!batch[sighted].ended) {
                patience--;
                object_drop(passed);
                passed = object_share(batch[sighted].command);
            }
        }
        struct command *finished = NULL;
        if (sighted)
            record_ended(queue, batch, sighted, &finished);
        for (size_t i = 0; i < count; i++)
            object_drop(batch[i].command);
        dismiss(finished, to_follow);
        if (count < most)
            break;
    }
    object_drop(passed);
}

static void look_at(struct queue *queue, struct command *awaited, size_t patience,
                    struct command **to_follow)
{
    scan(queue, patience, to_follow);
    if (!command_is_pending(awaited))
        return;
    struct sighting sighting = {.command = awaited};
    struct command *finished = NULL;
    sight(&sighting);
    record_ended(queue, &sighting, 1, &finished);
    dismiss(finished, to_follow);
}

static void collect(struct queue *queue, struct command *awaited, size_t patience)
{
    struct command *to_follow = NULL;
    look_at(queue, awaited, patience, &to_follow);
    while (to_follow) {
        struct command *command = to_follow;
        to_follow = command->next;
        while (command->prerequisite_count) {
            struct command *prerequisite = command->prerequisites[--command->prerequisite_count];
            if (command_is_pending(prerequisite))
                look_at(prerequisite->queue, prerequisite, 1, &to_follow);
            object_drop(prerequisite);
        }
        object_drop(command);
    }
}

void backlog_collect(struct queue *queue, struct command *awaited)
{
    if (queue->timed_by_layer)
        collect(queue, awaited, PATIENCE);
}

void backlog_add(struct command *command)
{
    struct queue *queue = command->queue;
    struct backlog *backlog = &queue->backlog;
    pthread_mutex_lock(&backlog->lock);
    backlog->shared = backlog->count && (backlog->shared || backlog->adder != pthread_self());
    backlog->adder = pthread_self();
    command->previous = backlog->last;
    command->next = NULL;
    *(backlog->last ? &backlog->last->next : &backlog->first) = command;
    backlog->last = command;
    atomic_store_explicit(&command->pending, true, memory_order_relaxed);

    /* An unordered backlog is gone through whole, so that is done only as its length doubles. */
    backlog->count++;
    size_t next_check = (backlog->out_of_order ? 2 : 1) * backlog->count + CHECK_INTERVAL;
    bool due = backlog->count >= backlog->count_to_check_at;
    if (due || next_check < backlog->count_to_check_at)
        backlog->count_to_check_at = next_check;
    pthread_mutex_unlock(&backlog->lock);
    if (due)
        collect(queue, NULL, backlog->out_of_order ? SIZE_MAX : PATIENCE);
}

static bool is_busy(struct backlog *backlog)
{
    pthread_mutex_lock(&backlog->lock);
    bool busy = backlog->count;
    pthread_mutex_unlock(&backlog->lock);
    return busy;
}

/* Takes over a reference to the queue. */
static void keep_if_busy(struct queue *queue)
{
    backlog_collect(queue, NULL);
    if (!is_busy(&queue->backlog)) {
        abandoned_count--;
        queue->backlog.abandoned = false;
        object_drop(queue);
        return;
    }
    struct queue *head = abandoned_queues;
    do
        queue->backlog.next_abandoned = head;
    while (!atomic_compare_exchange_weak(&abandoned_queues, &head, queue));
}

void backlog_abandon(struct queue *queue)
{
    static atomic_size_t looks;
    looks += LOOKS_PER_RELEASE;
    if (looks >= abandoned_count) {
        looks = 0;
        backlog_collect_abandoned();
    }
    if (atomic_exchange(&queue->backlog.abandoned, true))
        return;
    abandoned_count++;
    keep_if_busy(object_share(queue));
}

void backlog_collect_abandoned(void)
{
    for (struct queue *queue = atomic_exchange(&abandoned_queues, NULL), *next; queue;
         queue = next) {
        next = queue->backlog.next_abandoned;
        keep_if_busy(queue);
    }
}

static void collect_whole(void *object)
{
    struct queue *queue = object;
    /* An errand starts the recording, which a forked child that never calls OpenCL must not get. */
    if (!is_busy(&queue->backlog))
        return;
    struct errand errand = errand_begin();
    collect(queue, NULL, SIZE_MAX);
    errand_end(errand);
}

/* A thread that exits from inside a call, as from a signal handler, may hold any lock. */
static void collect_at_exit(void)
{
    if (!this_thread.next)
        objects_visit(&queue_class, collect_whole);
}

/* The parent's commands are the parent's to record, and the driver's threads are gone. */
static void forget_commands(void *object)
{
    struct queue *queue = object;
    queue->backlog = (struct backlog){.out_of_order = queue->backlog.out_of_order};
    pthread_mutex_init(&queue->device->clock_lock, NULL);
}

static void forget_command(void *object)
{
    struct command *command = object;
    command->pending = false;
}

static void after_fork_in_child(void)
{
    objects_unlock_all();
    abandoned_queues = NULL;
    abandoned_count = 0;
    objects_visit(&queue_class, forget_commands);
    objects_visit(&command_class, forget_command);
}

/* By the first queue the driver has registered its own exit handlers, so ours runs before them. */
static void register_handlers(void)
{
    atexit(collect_at_exit);
    pthread_atfork(objects_lock_all, objects_unlock_all, after_fork_in_child);
}

void backlog_init(struct backlog *backlog, bool out_of_order)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_handlers);
    *backlog = (struct backlog){.lock = PTHREAD_MUTEX_INITIALIZER,
                                .count_to_check_at = CHECK_INTERVAL,
                                .out_of_order = out_of_order};
}
