/* The commands of a vendor's queue whose times are not yet recorded. The layer has no thread and
 * never waits: it asks the driver which of them have ended whenever the program learns that some
 * have, and now and then as more are enqueued. */
#pragma once

#include "layer/dispatch.h"
#include "layer/objects.h"

struct queue;

/* A command that the layer times, or whose event the program has. Its handle is that event. */
struct command {
    struct object object;
    uint64_t id; /* 0 if it is not recorded */
    struct queue *queue;
    cl_event timed_event; /* a reference of the layer's own, or NULL */
    uint64_t call_begin, call_end;

    atomic_bool pending;
    struct command *previous, *next; /* in the backlog */

    /* Pending commands that it waits for, beyond those that its queue's order implies. */
    uint32_t prerequisite_count;
    struct command *prerequisites[];
};

LIBRARY_WIDE const struct object_class command_class;

struct backlog {
    pthread_mutex_t lock; /* taken before a device's clock and the recorder */
    struct command *first, *last;
    size_t count;
    size_t count_to_check_at;
    bool out_of_order;
    bool shared; /* between threads, so the list's order may not quite be the driver's */
    pthread_t adder;
    uint64_t last_device_end, last_host_end;
    struct queue *next_abandoned;
    atomic_bool abandoned;
};

void backlog_init(struct backlog *backlog, bool out_of_order);

/* Takes over the caller's reference. */
void backlog_add(struct command *command);

/* Records what has ended on the queue, and whatever that waited for. `awaited` may name one of its
 * commands, which is looked at wherever in the backlog it is. */
void backlog_collect(struct queue *queue, struct command *awaited);

/* A queue that the program has released may still have work. Until it has none, it is looked at
 * again by each backlog_collect_abandoned, and now and then as other queues are abandoned. */
void backlog_abandon(struct queue *queue);
void backlog_collect_abandoned(void);

/* Takes NULL too. */
static inline bool command_is_pending(const struct command *command)
{
    return command && atomic_load_explicit(&command->pending, memory_order_acquire);
}
