/* This process's file in a recording. It hands out chunks as shared mappings, so whatever is stored
 * in one outlives the process, however that ends. */
#pragma once

#include "tracepoints/recording_format.h"

#include <stdbool.h>

/* Returns false with errno set on failure. Every chunk is then refused. */
bool recording_file_create(const char *directory, const char *host);

/* `resumed` will be called whenever the file grows again after it could not. */
void recording_file_on_resuming(void (*resumed)(void));

/* Appends a zeroed chunk, whose `bytes` are a multiple of CHUNK_ALIGNMENT. Gives NULL when the file
 * cannot grow. */
struct chunk_header *recording_file_add_chunk(size_t bytes, uint64_t stamp);
void recording_file_drop_chunk(struct chunk_header *chunk);

void recording_file_count_loss(void);

/* Marks the file as whole. Events may still be added. */
void recording_file_end(uint64_t ended);

/* The child of a fork forgets its parent's file. */
void recording_file_after_fork(void);
