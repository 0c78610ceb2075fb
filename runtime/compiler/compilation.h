/* One program on its way through clscope-cc, and the steps that it takes, in their order. A step
 * that returns false has written the cause to the log. */
#pragma once

#include "runtime/compiler/instruction_set.h"
#include "runtime/compiler/kernel_abi.h"
#include "support/macros.h"

#include <glib.h>
#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

struct kernel {
    LLVMValueRef function; /* as the user wrote it, until `entry` replaces it */
    LLVMValueRef entry;    /* a kernel_entry */
    bool distinct_buffers; /* as in every struct kernel_launch that it will get */
    struct kernel_info info;
};

struct compilation {
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMTargetMachineRef machine;
    enum instruction_set instruction_set;
    unsigned vector_bytes;
    bool vectorise;
    bool optimise; /* false under -cl-opt-disable */
    bool relaxed_math;
    struct kernel *kernels;
    size_t kernel_count;
    bool failed;             /* LLVM has logged an error */
    const char *dump_folder; /* NULL unless the IR is to be dumped */
    unsigned dumps;
    GHashTable *frame_sizes; /* in bytes, by function name, once code is generated */
    GPtrArray *kept;
};

/* Makes memory from g_malloc, such as a kernel's remarks, last as long as the compilation. */
void *keep(struct compilation *compilation, void *memory);

/* Adds a private global that holds `value`. */
LLVMValueRef add_constant(struct compilation *compilation, LLVMValueRef value);

/* Under `clscope-cc --dump`, writes the module to a file named for `step`, and verifies it. */
bool dump_module(struct compilation *compilation, const char *step);

/* Adds a line to the build log, with the place of `instruction` unless that is NULL. */
PRINTF_LIKE(2) bool build_error(LLVMValueRef instruction, const char *format, ...);

/* Runs a pipeline such as "sroa,instcombine" on the module. */
bool run_passes(struct compilation *compilation, const char *pipeline);

/* Gives the function the target's CPU, features and vector width. */
void target_function(struct compilation *compilation, LLVMValueRef function);

/* The module starts as clang's unoptimised spir64 output, moved to the host's triple, layout and
 * calling convention. Pointers keep their address spaces, images and samplers are pointers, and
 * each kernel's info holds all that its signature and attributes say. */

/* Defines every builtin in use, but for the work-item functions, barrier and work_group_barrier,
 * which keep their mangled names, SLEEF's scalar functions, and
 * LAUNCH_FUNCTION_NAME. Sets info.prints. */
bool link_builtins(struct compilation *compilation);

/* Inlines, splits at barriers, vectorises and optimises. Makes each kernel's entry, and fills in
 * the rest of its info. */
bool build_work_groups(struct compilation *compilation);
