#pragma once

#include "runtime/compiler/ir/ir.h"
#include "runtime/compiler/protocol/kernel_object.h"

/* Adds a line in the form of kernel_info.remarks, unless it is there. `location` may be NULL. */
void add_remark(GString *remarks, const char *kind, LLVMMetadataRef location, const char *text);
