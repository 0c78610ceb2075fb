/* Loads the shared objects that clscope-cc makes. */
#pragma once

#include "runtime/build/executable.h"
#include "runtime/compiler/protocol/bundle.h"

struct loaded_object {
    struct loaded_code code;
    void *library;
    size_t kernel_count;
    struct description description;
    struct {
        struct kernel_code code;
        struct description description;
    } kernels[];
};

/* `bytes` must outlast the result. On failure it returns NULL and sets `error` to a text that is
 * good until the thread's next call. */
struct loaded_object *object_load(struct record bytes, const char **error);
void object_unload(struct loaded_object *object);

/* Whether the calling thread is in a library's constructor or destructor. It may then hold the
 * dynamic linker's lock, and must not wait for another thread to load an object. */
bool loader_is_blocked_by_caller(void);
