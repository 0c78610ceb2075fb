/* Functions that drivers hand out by name, and that therefore bypass the loader. */
#pragma once

#include "layer/dispatch.h"
#include "layer/objects.h"

/* Gives what to hand to the program for a driver's function, which may be NULL. */
void *extension_wrap(const char *name, void *function);

/* A command buffer runs on the queue that it was made for, unless its enqueue names another. */
LIBRARY_WIDE const struct object_class command_buffer_class;
void command_buffer_created(cl_command_buffer_khr handle, cl_command_queue queue);
cl_command_queue command_buffer_queue(cl_command_buffer_khr handle);
