/* What every OpenCL handle has: the loader's dispatch table, a type and a reference count. */
#pragma once

#include "support/macros.h"

#include <CL/cl_icd.h>
#include <stdatomic.h>
#include <stdbool.h>

extern const cl_icd_dispatch dispatch_table;

struct object;

struct object_type {
    void (*destroy)(struct object *object);
    cl_int invalid; /* the error for a handle that is not of this type */
};

/* The first member of whatever a handle points to. */
struct object {
    const cl_icd_dispatch *dispatch;
    const struct object_type *type;
    /* The program retains and releases, in the low half. The runtime holds and drops, in the high
     * half, so that the count which the program is shown never depends on timing. */
    _Atomic uint64_t references;
};

#define OBJECT_RETAINED UINT64_C(1)
#define OBJECT_HELD (UINT64_C(1) << 32)

static inline void object_initialise(struct object *object, const struct object_type *type)
{
    object->dispatch = &dispatch_table;
    object->type = type;
    atomic_init(&object->references, OBJECT_RETAINED);
}

/* Zeroed memory that starts with an object, retained once. NULL when memory runs out. */
void *object_create(const struct object_type *type, size_t size);

static inline bool object_is(const void *handle, const struct object_type *type)
{
    return handle && ((const struct object *)handle)->type == type;
}

static inline void object_hold(void *handle)
{
    struct object *object = handle;
    atomic_fetch_add_explicit(&object->references, OBJECT_HELD, memory_order_relaxed);
}

void object_drop(void *handle);

/* Why the calling thread is destroying objects, which decides where their destructors run. */
struct destruction_cause {
    bool is_release;  /* a clRelease* call: they run inside it */
    cl_event command; /* this command's end: a wait for it covers them */
};
extern _Thread_local struct destruction_cause destruction_cause;

cl_int object_retain(void *handle, const struct object_type *type);
cl_int object_release(void *handle, const struct object_type *type);

/* The program's own references. */
static inline cl_uint object_reference_count(const void *handle)
{
    const struct object *object = handle;
    return (cl_uint)(atomic_load_explicit(&object->references, memory_order_relaxed) % OBJECT_HELD);
}

/* The result of a function that returns a handle and gives its status through a pointer. */
static inline void *created(void *handle, cl_int *errcode_ret)
{
    if (errcode_ret)
        *errcode_ret = CL_SUCCESS;
    return handle;
}

static inline void *refused(cl_int status, cl_int *errcode_ret)
{
    if (errcode_ret)
        *errcode_ret = status;
    return NULL;
}

static inline bool at_most_one_bit(cl_bitfield bits)
{
    return (bits & (bits - 1)) == 0;
}
