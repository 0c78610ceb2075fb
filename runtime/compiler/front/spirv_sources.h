/* The source files that a SPIR-V module's debug information names. */
#pragma once

#include "runtime/compiler/core/compilation.h"
#include "runtime/compiler/protocol/bundle.h"
#include "runtime/compiler/protocol/spirv.h"

/* Keeps each file that has lines in compilation->module, for reports. Its text is what `module`
 * embeds, or else the file on disk unless the checksum differs, or else empty. */
void spirv_record_sources(struct compilation *compilation, struct spirv module,
                          struct bundle *reply);
