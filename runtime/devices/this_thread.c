#include "runtime/devices/this_thread.h"

#include "runtime/build/launch_shape.h"

/* For printf, the tracer and a signal frame. */
enum { STACK_MARGIN_BYTES = 64 * 1024 };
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

bool kernel_stack_fits(void)
{
    struct this_thread *self = &this_thread;
    if (UNLIKELY(!self->stack_high))
        find_stack(self);
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    return frame < self->stack_high &&
           frame > self->stack_low + KERNEL_STACK_BYTES + STACK_MARGIN_BYTES;
}
