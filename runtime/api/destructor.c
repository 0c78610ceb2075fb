#include "runtime/api/destructor.h"

#include "runtime/api/event.h"

#include <stdlib.h>

struct destructor {
    struct callback callback;
    struct destructor *next;
    struct destructor_function function;
    struct object *object;
    void (*destroy)(struct object *object);
    cl_event command; /* whose end destroyed the object, or NULL */
};

static void call_destructor(struct callback *callback)
{
    const struct destructor *destructor = CONTAINER_OF(callback, struct destructor, callback);
    const struct destructor_function *function = &destructor->function;
    if (function->of_context)
        function->of_context((cl_context)destructor->object, function->user_data);
    else
        function->of_memory((cl_mem)destructor->object, function->user_data);
}

static void go_on_destroying(struct callback *callback)
{
    struct destructor *destructor = CONTAINER_OF(callback, struct destructor, callback);
    destruction_cause.command = destructor->command;
    destructor->destroy(destructor->object);
    destruction_cause.command = NULL;
    if (destructor->command)
        event_callback_returned(destructor->command);
    free(destructor);
}

cl_int destructor_push(struct destructor *_Atomic *stack, struct destructor_function function)
{
    struct destructor *top = malloc(sizeof *top);
    if (!top)
        return CL_OUT_OF_HOST_MEMORY;
    *top = (struct destructor){.callback = {.call = call_destructor, .returned = go_on_destroying},
                               .function = function};
    if (!callback_register(&top->callback)) {
        free(top);
        return CL_OUT_OF_RESOURCES;
    }
    /* Nothing reads the stack until the object is destroyed, so it may be linked afterwards. */
    top->next = atomic_exchange(stack, top);
    return CL_SUCCESS;
}

bool destructors_run(struct destructor *_Atomic *stack, struct object *object,
                     void (*destroy)(struct object *object))
{
    for (struct destructor *top; (top = *stack); free(top)) {
        *stack = top->next;
        top->object = object;
        if (destruction_cause.is_release && callback_run_in_place(&top->callback))
            continue;
        top->destroy = destroy;
        top->command = destruction_cause.command;
        if (top->command)
            event_post_callback(top->command, &top->callback);
        else
            callback_post(&top->callback, NULL);
        return false;
    }
    return true;
}
