/* The compiler's passes, as one table. */
#pragma once

#include "runtime/compiler/core/compilation.h"

enum stage {
    STAGE_CHECK,    /* links the builtins, and finds every fault in the program */
    STAGE_GENERATE, /* takes the checked program to the IR of its entries */
};

/* What is asked of the pipeline besides the result. */
struct pipeline_options {
    const char *disabled;    /* optional passes, parted by commas; or NULL */
    const char *dump_folder; /* NULL, or where to write the IR after each pass */
    const char *stop_after;  /* NULL, or the last pass to run; the IR then goes to stdout */
    bool verify;             /* run LLVM's verifier after each pass */
};

enum stage_result { STAGE_FAILED, STAGE_STOPPED, STAGE_DONE };

/* Fails, with the cause in the log, if an option names no pass that it may. */
bool pipeline_check_options(const struct pipeline_options *options);

enum stage_result pipeline_run(struct compilation *compilation, enum stage stage,
                               const struct pipeline_options *options);

/* Prints a line for each pass. */
void pipeline_list(void);
