#include "runtime/devices/this_thread.h"

enum { STACK_MARGIN_BYTES = 128 * 1024 };
enum { CPU_KNOWN_NS = 500000 };

_Thread_local struct this_thread this_thread;

int current_cpu_slowly(void)
{
    struct this_thread *self = &this_thread;
    uint64_t now = clock_monotonic_ns();
    if (now >= self->cpu_known_until_ns) {
        self->cpu = sched_getcpu();
        self->cpu_known_until_ns = now + CPU_KNOWN_NS;
    }
    return self->cpu;
}

static void find_stack(struct this_thread *self)
{
    void *low = NULL;
    size_t size = 1;
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
    }
    self->stack_low = (uintptr_t)low;
    self->stack_high = (uintptr_t)low + size;
}

uint64_t job_stack_bytes(const struct job *job)
{
    /* More than any system gives, and little enough that no sum overflows. */
    const uint64_t impossible_bytes = UINT64_C(1) << 48;
    uint64_t own = job->kind == JOB_KERNEL ? job->kernel.code->info->stack_bytes : 0;
    return min_u64(own, impossible_bytes) + STACK_MARGIN_BYTES;
}

bool stack_has_room(uint64_t bytes)
{
    struct this_thread *self = &this_thread;
    if (UNLIKELY(!self->stack_high))
        find_stack(self);
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    return frame < self->stack_high && frame > self->stack_low + bytes;
}
