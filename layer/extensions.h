/* Functions that drivers hand out by name, and that therefore bypass the loader. */
#pragma once

#include "layer/dispatch.h"
#include "layer/objects.h"

/* Each driver has its own function of one name, and each of those needs its own wrapper. */
#define EXTENSION_SLOTS(SLOT, ...) \
    SLOT(0, __VA_ARGS__)           \
    SLOT(1, __VA_ARGS__)           \
    SLOT(2, __VA_ARGS__) SLOT(3, __VA_ARGS__) SLOT(4, __VA_ARGS__) SLOT(5, __VA_ARGS__)
enum { EXTENSION_SLOT_COUNT = 6 };

LIBRARY_WIDE struct dispatch extension_targets[EXTENSION_SLOT_COUNT];
LIBRARY_WIDE const struct dispatch extension_wrappers[EXTENSION_SLOT_COUNT];

/* Gives what to hand to the program for a driver's function, which may be NULL. */
void *extension_wrap(const char *name, void *function);

/* A command buffer runs on the queue that it was made for, unless its enqueue names another. */
LIBRARY_WIDE const struct object_class command_buffer_class;
void command_buffer_created(cl_command_buffer_khr handle, cl_command_queue queue);
cl_command_queue command_buffer_queue(cl_command_buffer_khr handle);
