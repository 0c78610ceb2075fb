/* Callbacks that a driver makes once, perhaps from inside another call. They are wrapped only so
 * that the OpenCL calls in them count as the program's. */
#pragma once

#include "layer/dispatch.h"

/* Each replaces the callback and its data, unless the callback is NULL. If the driver then refuses
 * the call, the result must be freed. */
void *callback_wrap_context(context_callback **notify, void **user_data);
void *callback_wrap_memory(memory_callback **notify, void **user_data);
void *callback_wrap_program(program_callback **notify, void **user_data);
void *callback_wrap_free(free_callback **notify, void **user_data);
