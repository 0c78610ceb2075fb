/* Functions of the program's, to be called when an object is destroyed. They form a stack, as the
 * last one to be set is called first. */
#pragma once

#include "runtime/api/object.h"

struct destructor;

/* One of the two functions is set. */
struct destructor_function {
    void(CL_CALLBACK *of_context)(cl_context context, void *user_data);
    void(CL_CALLBACK *of_memory)(cl_mem memory, void *user_data);
    void *user_data;
};

cl_int destructor_push(struct destructor *_Atomic *stack, struct destructor_function function);

/* For the start of a type's `destroy`. Returns true once all have been called. After false, a
 * callback thread has the next one, and calls `destroy` again when that has returned. */
bool destructors_run(struct destructor *_Atomic *stack, struct object *object,
                     void (*destroy)(struct object *object));
