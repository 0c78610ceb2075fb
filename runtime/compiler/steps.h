/* The steps of clscope-cc that come before and after those of compilation.h, in their order. */
#pragma once

#include "runtime/compiler/compilation.h"
#include "runtime/compiler/protocol.h"

/* Makes the context and the target machine. With `whole_processor`, code may use all that this
 * CPU has, and not only what every CPU of the instruction set has. */
bool target_create(struct compilation *compilation, bool whole_processor);
void target_functions(struct compilation *compilation);
/* Suits the code generator's options to the finished module. */
void target_tune(const struct compilation *compilation);

/* Makes a module from the text of clang's spir64 output, or returns NULL. */
LLVMModuleRef move_to_host(struct compilation *compilation, const char *text);

/* Makes compilation->module from the request's compiled objects and libraries. */
bool link_inputs(struct compilation *compilation, const struct bundle *request);

/* Lists the kernels, with all that their signatures and attributes say. */
void find_kernels(struct compilation *compilation);

/* Drops all kernels but one. `shape` is NULL for generic code. */
bool select_kernel(struct compilation *compilation, const char *name,
                   const struct launch_shape *shape);

/* Ends linking: leaves only the kernels visible, drops what they do not use, and fails if they
 * need something that is neither defined nor a builtin. */
bool close_program(struct compilation *compilation);

/* Fails if link_builtins has left a function undefined that is not the work-group passes' job, or
 * if there is inline assembly. */
bool check_calls(struct compilation *compilation);

/* Adds the struct kernel_table that the runtime looks up. */
void add_kernel_table(struct compilation *compilation);

/* Generates code and links it. Returns NULL on failure. */
GBytes *emit_shared_object(struct compilation *compilation);
