/* An instance of a program's variables. */
#pragma once

#include "runtime/build/executable.h"
#include "runtime/compiler/protocol/variables.h"

struct variables {
    void *block; /* NULL if the program has none */
    size_t bytes;
};

/* Gives them their initial values. Returns false when memory runs out. */
bool variables_create(struct variables *variables, struct executable *executable);

void variables_destroy(struct variables *variables);
