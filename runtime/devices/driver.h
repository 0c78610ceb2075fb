/* A driver runs jobs. Queues, events and their order are the API's business. */
#pragma once

#include "runtime/build/executable.h"
#include "tracepoints/tracer.h"

#include <stdatomic.h>

/* What one driver has learnt about one kernel's launches. Any threads may share it. */
struct kernel_history;
struct kernel_history *kernel_history_create(void);
void kernel_history_destroy(struct kernel_history *history);

/* For a job that may take any time, and must not pass for a short copy. */
#define JOB_BYTES_UNKNOWN UINT32_MAX

/* The submitter owns a job, and may reuse it from the moment that `finished` is called. */
struct job {
    enum { JOB_KERNEL, JOB_MEMORY } kind;
    union {
        struct {
            struct kernel_launch launch;
            const struct kernel_code *code;
            struct kernel_history *history;
            uint64_t local_bytes; /* variables and arguments together */
        } kernel;
        /* A copy or fill in `parts` pieces of like size, which may run on any threads at once. */
        struct {
            void (*run)(struct job *job, uint64_t first_part, uint64_t parts);
            uint64_t parts;
            uint64_t bytes;
        } memory;
    };
    uint64_t command; /* the tracer's id, or 0 */

    /* Called just before any of the work, unless NULL. */
    void (*started)(struct job *job);
    /* Called on any thread, perhaps before `submit` returns. It may submit more jobs. */
    void (*finished)(struct job *job, cl_int status);

    /* For the driver's use. */
    struct job *next;
    uint64_t first_left; /* the first group or part that has not been run */
};

struct driver {
    const char *name;
    bool vectorises;
    /* Such as "cpu-alderlake-12th Gen Intel(R) Core(TM) i5-12400". */
    const char *(*device_name)(void);
    unsigned (*worker_count)(void);
    /* Takes a job that is ready to run; threads start with the first. Short jobs run on the calling
     * thread, and so may long ones when `caller_waits` says that it has nothing else to do. */
    void (*submit)(struct job *job, bool caller_waits);
    /* Returns once *word is at most `target`. The thread may run jobs meanwhile. */
    void (*wait)(atomic_int *word, int target);
    /* Follows each sequentially consistent store to a word that may be waited on. Cheap when
     * nobody sleeps. */
    void (*wake)(atomic_int *word);
};

/* The drivers that CLSCOPE_DEVICES asks for, ending with NULL. After a message about a bad setting
 * the list is empty. It starts no thread. */
const struct driver *const *drivers_selected(void);

/* NULL while no layer is attached. */
extern const struct tracer *_Atomic runtime_tracer;

struct processor {
    const char *vendor;
    uint32_t vendor_id;
    uint32_t megahertz;
    uint32_t cache_line_bytes;
    uint64_t cache_bytes;
    uint64_t memory_bytes; /* within the cgroup's limit */
};
const struct processor *processor_describe(void);
