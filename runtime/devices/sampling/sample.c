#include "runtime/devices/sampling/sampled_thread.h"
#include "support/macros.h"

#include <link.h>

/* The linker's names for the bounds of this library's code. */
extern const char library_start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
extern const char library_end[] __asm__("etext") __attribute__((visibility("hidden")));

struct bounds {
    uint64_t start, size;
};

static bool within(struct bounds bounds, uint64_t address)
{
    return address - bounds.start < bounds.size;
}

static struct bounds instructions_of(const struct loaded_code *code)
{
    const char *object = code->object;
    ElfW(Ehdr) header;
    __builtin_memcpy(&header, object, sizeof header);
    for (unsigned i = 0; i < header.e_phnum; i++) {
        ElfW(Phdr) segment;
        __builtin_memcpy(&segment, object + header.e_phoff + i * sizeof segment, sizeof segment);
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
            return (struct bounds){code->load_address + segment.p_vaddr, segment.p_memsz};
    }
    return (struct bounds){0};
}

size_t stack_words_below(const uint64_t *stack, const struct sampled_work *work)
{
    uintptr_t low = (uintptr_t)stack, high = (uintptr_t)work;
    return low < high ? min_u64(high - low, STACK_SEARCH_BYTES) / sizeof *stack : 0;
}

/* SLEEF keeps no frame pointers. But a kernel is one function with one frame, so the lowest word on
 * the stack that points at its instructions is where its call returns to. */
__attribute__((no_sanitize("address"))) struct sample
sample_locate(const struct loaded_code *code, const struct interruption *where)
{
    struct bounds kernel = instructions_of(code);
    struct bounds runtime = {(uintptr_t)library_start,
                             (uintptr_t)library_end - (uintptr_t)library_start};
    if (within(kernel, where->address))
        return (struct sample){where->at, where->address, false};
    if (where->print_call)
        return (struct sample){where->at, where->print_call, true};
    if (within(runtime, where->address))
        return (struct sample){0};
    uint64_t returns_to = where->link_register;
    for (size_t i = 0; i < where->stack_words && !within(kernel, returns_to); i++)
        returns_to = where->stack[i];
    return within(kernel, returns_to) ? (struct sample){where->at, returns_to - 1, true}
                                      : (struct sample){0};
}

void sample_write(const struct sampled_thread *thread, struct sample sample)
{
    const struct sampled_work *work = thread->work;
    if (sample.address)
        TRACER_EMIT(work->tracer, sample, .command = work->command, .worker = work->worker,
                    .at = max_u64(sample.at, thread->entered_at), .address = sample.address,
                    .in_callee = sample.in_callee);
}
