/* The functions behind clscope.h. */
#include "layer/call.h"
#include "layer/startup.h"

#include <stdlib.h>
#include <string.h>

struct open_range {
    struct open_range *outer;
    uint64_t begin;
    bool recorded;
    char name[];
};

static THREAD_LOCAL struct open_range *innermost;

/* Ranges that were begun without memory to hold them. */
static THREAD_LOCAL uint32_t unheld_depth;

void clscope_layer_range_begin(const char *name);
void clscope_layer_range_end(void);
void clscope_layer_mark(const char *name);
void clscope_layer_set_paused(int paused);

static uint64_t prepare(void)
{
    startup_ensure();
    trace_prepare();
    return timebase_now();
}

EXPORTED void clscope_layer_range_begin(const char *name)
{
    int saved_errno = errno;
    size_t size = strlen(name ?: "") + 1;
    struct open_range *range = unheld_depth ? NULL : malloc(sizeof *range + size);
    errno = saved_errno;
    if (!range) {
        unheld_depth++;
        return;
    }
    memcpy(range->name, name ?: "", size);
    range->outer = innermost;
    range->begin = prepare();
    range->recorded = control_allows(KIND_ANNOTATIONS, range->begin);
    innermost = range;
}

EXPORTED void clscope_layer_range_end(void)
{
    struct open_range *range = innermost;
    if (unheld_depth) {
        unheld_depth--;
    } else if (range) {
        uint64_t end = prepare();
        if (range->recorded)
            TRACE_AT(end, range, range->begin, end, range->name);
        innermost = range->outer;
        free(range);
    }
}

EXPORTED void clscope_layer_mark(const char *name)
{
    uint64_t at = prepare();
    if (control_allows(KIND_ANNOTATIONS, at))
        TRACE_AT(at, mark, at, name ?: "");
}

EXPORTED void clscope_layer_set_paused(int paused)
{
    startup_ensure();
    control_set_paused(paused);
}
