/* The cache's folder: private to its owner, bounded in size, and shared by processes without a
 * lock. A file is named for a digest, and is only ever replaced whole. */
#pragma once

#include "runtime/compiler/protocol/bundle.h"

#include <limits.h>

#define CACHE_ENTRY_SUFFIX ".entry"
#define CACHE_OBJECT_SUFFIX ".so"

/* Fails when there is no folder that can be trusted. */
bool cache_path(struct digest name, const char *suffix, char path[PATH_MAX]);

/* Opens a file that only its owner could have written, and marks it as used. Returns -1 if there
 * is none. */
int cache_open(const char *path);

/* Fails quietly, as on a full or read-only disk. */
bool cache_write(const char *path, const void *data, size_t size);
