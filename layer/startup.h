/* What the layer does as it is loaded and as the process exits. */
#pragma once

#include "support/choice.h"

#include <stdbool.h>

/* Reads the settings, once. It is a constructor, but another library's may call OpenCL first. */
void startup_ensure(void);

enum runtime_choice startup_runtime_choice(void);
bool startup_was_preloaded(void);
