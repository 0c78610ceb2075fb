/* From a request's source or units to one closed program. */
#pragma once

#include "runtime/compiler/core/compilation.h"
#include "runtime/compiler/protocol/protocol.h"

/* Makes the reading of modules quicker. It follows target_create(). */
void trust_modules(void);

/* These add a RECORD_BITCODE. */
void add_bitcode(struct bundle *reply, LLVMModuleRef module);
void add_packed(struct bundle *reply, const void *bitcode, size_t size);

LLVMModuleRef empty_module(struct compilation *compilation);

/* The functions below that give a module return NULL on failure, and take over one that they get.
 */

/* Takes bitcode, which may be compressed, or the text of IR. Of bitcode, it does not read the
 * functions' bodies yet, and `input` must last until they are read. */
LLVMModuleRef open_module(struct compilation *compilation, struct record input);

/* Reads those that can be reached from outside the module, and drops the rest. */
LLVMModuleRef read_bodies(struct compilation *compilation, LLVMModuleRef opened);

/* Reads only what one kernel uses, so its time does not grow with the rest of the program. */
LLVMModuleRef read_kernel(struct compilation *compilation, struct record input, const char *name);

/* As open_module, for the text of clang's output. */
LLVMModuleRef open_spir_text(struct compilation *compilation, const char *text);

/* Reads an opened module of clang's unoptimised spir64 output. It gets the host's triple, layout
 * and calling convention. Pointers keep their address spaces, and images and samplers become
 * pointers. If it `is_whole` program, what no kernel uses is never read. */
LLVMModuleRef move_to_host(struct compilation *compilation, LLVMModuleRef opened, bool is_whole);

/* Makes compilation->module from the request's compiled objects and libraries. */
bool link_inputs(struct compilation *compilation, const struct bundle *request, bool is_whole);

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
