/* From a request's source or units to one closed program. */
#pragma once

#include "runtime/compiler/core/compilation.h"
#include "runtime/compiler/protocol/protocol.h"

/* Makes a module from the text of clang's unoptimised spir64 output, or returns NULL. It gets the
 * host's triple, layout and calling convention. Pointers keep their address spaces, and images and
 * samplers become pointers. */
LLVMModuleRef move_to_host(struct compilation *compilation, const char *text);

/* Adds the module as a RECORD_BITCODE. */
void add_bitcode(struct bundle *reply, LLVMModuleRef module);

/* These make a module of a RECORD_BITCODE, or return NULL. The second reads only what one kernel
 * uses, so its time does not grow with the rest of the program. */
LLVMModuleRef read_module(struct compilation *compilation, struct record input);
LLVMModuleRef read_kernel(struct compilation *compilation, struct record input, const char *name);

/* Makes compilation->module from the request's compiled objects and libraries. */
bool link_inputs(struct compilation *compilation, const struct bundle *request);

/* Lists the kernels, with all that their signatures and attributes say. */
void find_kernels(struct compilation *compilation);

/* Sets each kernel's local_bytes and private_bytes to what its source declares. */
void measure_memory_needs(struct compilation *compilation);

/* Gives a definition internal linkage. Returns false for anything else. */
bool hide_definition(LLVMValueRef global);

/* Drops the functions and variables that no kernel uses. */
bool drop_unused(struct compilation *compilation);

/* Drops all kernels but one. `shape` is NULL for generic code. */
bool select_kernel(struct compilation *compilation, const char *name,
                   const struct launch_shape *shape);

/* Ends linking: leaves only the kernels visible, drops what they do not use, and fails if they
 * need something that is neither defined nor a builtin. */
bool close_program(struct compilation *compilation);

/* Fails if link_builtins has left a function undefined that is not the work-group passes' job, or
 * if there is inline assembly. */
bool check_calls(struct compilation *compilation);
