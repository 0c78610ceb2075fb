#include "runtime/api/object.h"

#include <stdlib.h>

void *object_create(const struct object_type *type, size_t size)
{
    struct object *object = calloc(1, size);
    if (object)
        object_initialise(object, type);
    return object;
}

static void object_subtract(struct object *object, uint64_t amount)
{
    /* The only owner has nobody to race with, which spares most commands a locked instruction. */
    if (atomic_load_explicit(&object->references, memory_order_acquire) != amount &&
        atomic_fetch_sub_explicit(&object->references, amount, memory_order_acq_rel) != amount)
        return;
    const struct object_type *type = object->type;
    atomic_store_explicit(&object->references, 0, memory_order_relaxed);
    object->type = NULL; /* a stale handle is refused for as long as its memory is not reused */
    type->destroy(object);
}

void object_drop(void *handle)
{
    object_subtract(handle, OBJECT_HELD);
}

cl_int object_retain(void *handle, const struct object_type *type)
{
    if (!object_is(handle, type))
        return type->invalid;
    struct object *object = handle;
    atomic_fetch_add_explicit(&object->references, OBJECT_RETAINED, memory_order_relaxed);
    return CL_SUCCESS;
}

cl_int object_release(void *handle, const struct object_type *type)
{
    if (!object_is(handle, type) || object_reference_count(handle) == 0)
        return type->invalid;
    object_subtract(handle, OBJECT_RETAINED);
    return CL_SUCCESS;
}

cl_int destructor_push(struct destructor *_Atomic *stack, struct destructor destructor)
{
    struct destructor *top = malloc(sizeof *top);
    if (!top)
        return CL_OUT_OF_HOST_MEMORY;
    *top = destructor;
    /* Nothing reads the stack until the object is destroyed, so it may be linked afterwards. */
    top->next = atomic_exchange(stack, top);
    return CL_SUCCESS;
}

bool destructor_pop(struct destructor *_Atomic *stack, struct destructor *destructor)
{
    struct destructor *top = *stack;
    if (!top)
        return false;
    *destructor = *top;
    *stack = top->next;
    free(top);
    return true;
}
