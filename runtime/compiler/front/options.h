/* The options of clBuildProgram, clCompileProgram and clLinkProgram. */
#pragma once

#include "runtime/compiler/protocol/protocol.h"

#include <glib.h>

struct options {
    GPtrArray *clang_arguments;
    GPtrArray *include_folders;
    GPtrArray *flags;    /* the options that take no value */
    const char *version; /* as in -cl-std=CL1.2 */
    bool optimise;
    bool create_library;
};

/* Returns false, with the cause in the log, for an option that is not known. Either way the options
 * must be cleared. One that is known but can have no effect gets a note in the log. */
bool options_parse(struct options *options, const char *text, enum build_step step);
void options_clear(struct options *options);

bool options_have(const struct options *options, const char *flag);
