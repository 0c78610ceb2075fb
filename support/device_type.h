/* The type of device that the built-in runtime presents, which CLSCOPE_DEVICE_TYPE chooses. */
#pragma once

#include <stdbool.h>

#define DEVICE_TYPE_VARIABLE "CLSCOPE_DEVICE_TYPE"
#define DEVICE_TYPE_HELP "what the built-in runtime's CPU device claims to be"

enum device_type_choice { DEVICE_TYPE_CPU, DEVICE_TYPE_GPU };
extern const char *const device_type_choices[];

/* The variable is read once, so these never change in a process. A bad value gets one message. */
bool device_type_is_valid(void);
bool device_type_is_gpu(void);
