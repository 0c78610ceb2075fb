/* What a build knows of a kernel before it has code: the members of struct kernel_info from `name`
 * to `uniform_groups`, `local_bytes`, and an estimate of `private_bytes`. */
#pragma once

#include "runtime/compiler/protocol/bundle.h"
#include "runtime/compiler/protocol/kernel_abi.h"

/* Adds a RECORD_INTERFACE. */
void kernel_interface_add(struct bundle *bundle, const struct kernel_info *info);

/* The result points into the record, and the caller frees it. It is NULL if the record is malformed
 * or memory runs out. */
struct kernel_info *kernel_interface_read(struct record record);
