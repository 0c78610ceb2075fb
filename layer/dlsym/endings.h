#pragma once

#include <stdbool.h>

/* The layer exports this. It is told when the process is about to end without its exit handlers,
 * and again if it has not. It keeps errno. */
void clscope_note_ending(bool is_ending);
