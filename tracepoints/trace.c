#include "tracepoints/trace.h"

#include "support/message.h"
#include "tracepoints/own_process.h"
#include "tracepoints/recording_directory.h"
#include "tracepoints/recording_file.h"
#include "tracepoints/schema.h"

#include <sys/prctl.h>
#include <unistd.h>

_Atomic uint32_t trace_generation = 1;
THREAD_LOCAL uint32_t trace_thread_generation;
const struct lttng_sink *_Atomic trace_lttng;

static THREAD_LOCAL struct event_writer lttng_writer;

/* Taken before the recorder's and the timebase's locks. */
static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    const char *directory;
    bool announce;
    struct directory_hold *hold;
    struct process_start_event description; /* its pid is 0 until the recording starts */
    uint32_t generation;
} process;

void trace_set_directory(const char *directory, bool announce)
{
    process.directory = directory;
    process.announce = announce;
}

static void after_fork_in_child(void)
{
    pthread_mutex_init(&start_lock, NULL);
    timebase_after_fork();
    recording_file_after_fork();
    recorder_after_fork();
    process.hold = NULL;
    process.description.pid = 0;
    trace_generation++;
}

/* Outside the lock, since dlopen waits for constructors that may call OpenCL on another thread. */
static void load_lttng(void)
{
    static atomic_bool tried;
    if (tried)
        return;
    const struct lttng_sink *sink = lttng_sink_load(), *none = NULL;
    if (sink && atomic_compare_exchange_strong(&trace_lttng, &none, sink))
        pthread_atfork(sink->before_fork, sink->after_fork_in_parent, sink->after_fork_in_child);
    tried = true;
}

/* Descriptions may be among the events that were lost. */
static void describe_again(void)
{
    trace_generation++;
}

static void start_recording(void)
{
    if (!process.generation)
        pthread_atfork(NULL, NULL, after_fork_in_child);
    process.description = own_process_describe();
    recording_file_on_resuming(describe_again);
    bool created = false;
    process.hold = recording_directory_hold(process.directory, &created);
    if (!process.hold || !recording_file_create(process.directory, process.description.host))
        message("cannot record in %s: %s", process.directory, strerror(errno));
    else if (created && process.announce)
        message("recording in %s", process.directory);
}

static void describe_thread(void)
{
    struct undisturbed program = undisturbed_begin();
    pthread_mutex_lock(&start_lock);
    if (!process.description.pid)
        start_recording();
    uint32_t generation = trace_generation;
    lttng_writer = (struct event_writer){.pid = process.description.pid,
                                         .tid = (uint32_t)gettid(),
                                         .image = (uint32_t)process.description.wall_clock_ns,
                                         .run = lttng_run_of(process.directory)};
    if (process.generation != generation)
        trace_write_process_start(timebase_now(), &process.description);
    process.generation = trace_thread_generation = generation;
    pthread_mutex_unlock(&start_lock);

    char name[16] = "";
    prctl(PR_GET_NAME, name);
    TRACE(thread_name, name);
    undisturbed_end(program);
}

void trace_catch_up(void)
{
    if (UNLIKELY(!trace_thread_generation)) {
        struct undisturbed program = undisturbed_begin();
        load_lttng();
        undisturbed_end(program);
    }
    const struct lttng_sink *lttng = atomic_load_explicit(&trace_lttng, memory_order_acquire);
    if (lttng && lttng->needs_descriptions())
        trace_generation++;
    if (trace_thread_generation != atomic_load_explicit(&trace_generation, memory_order_relaxed))
        describe_thread();
}

void trace_write_lttng(enum event_type type, const void *fields)
{
    trace_lttng->emit(&lttng_writer, type, fields);
}

#define CONVERT_FIELD(type, name)   \
    if (FIELD_##type == FIELD_TIME) \
        convert_time((char *)&event + offsetof(__typeof__(event), name));
#define CONVERT_AND_WRITE(provider, name)                                 \
    case EVENT_##name: {                                                  \
        struct name##_event event = *(const struct name##_event *)fields; \
        FIELDS_##name(CONVERT_FIELD);                                     \
        trace_write_##name(timebase_now(), &event);                       \
        break;                                                            \
    }

static inline void convert_time(void *field)
{
    uint64_t *time = field;
    *time = timebase_ns(*time);
}

void trace_write_ticks(enum event_type type, const void *fields)
{
    trace_prepare();
    switch (type) {
        EVENTS(CONVERT_AND_WRITE)
    default:
        break;
    }
}

/* The child of a vfork or a raw clone shares its parent's state, and must leave it alone. */
static bool is_recording(void)
{
    return process.description.pid == (uint32_t)getpid();
}

void trace_end_lttng(void)
{
    if (!trace_lttng || !is_recording())
        return;
    trace_prepare();
    trace_write_lttng(EVENT_process_end, &(struct process_end_event){timebase_now()});
}

bool trace_end(void)
{
    if (!is_recording())
        return false;
    recorder_seal();
    recording_file_end(timebase_now());
    struct directory_hold *hold = process.hold;
    process.hold = NULL;
    return hold && recording_directory_leave(hold, process.directory);
}
