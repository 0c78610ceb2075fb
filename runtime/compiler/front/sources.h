/* The text that goes into a compilation: the source, embedded headers and included files. */
#pragma once

#include "runtime/compiler/core/compilation.h"
#include "runtime/compiler/protocol/protocol.h"

struct sources;

struct sources *sources_create(const struct bundle *request, const GPtrArray *include_folders);
void sources_destroy(struct sources *sources);

/* Adds the arguments by which clang finds them all, and lists the files that it reads. */
void sources_add_arguments(const struct sources *sources, GPtrArray *arguments);

/* Makes clang read `text` ahead of the source. It may be called once. */
void sources_add_prelude(const struct sources *sources, const char *text, GPtrArray *arguments);

/* Once clang has run, whether the options or any of the program's texts hold `word`. */
bool sources_mention(const struct sources *sources, const char *word);

/* Once clang has run, keeps every text in the module, for reports, and tells the cache through the
 * reply what the result depends on. */
bool sources_record(const struct sources *sources, struct compilation *compilation,
                    struct bundle *reply);

/* Keeps one text in the module, for reports. */
void sources_keep_text(struct compilation *compilation, const char *name, const char *text,
                       struct bundle *reply);

/* Tells the cache that the result depends on a file, as it was when the build `started`. Returns
 * its text, which the caller frees, or NULL if there is none. */
char *sources_add_dependency(const char *path, struct timespec started, struct bundle *reply);

/* Moves the texts that the module keeps to the sections that kernel_object.h names. */
bool sources_emit(struct compilation *compilation);
