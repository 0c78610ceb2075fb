/* Tells whether a stream of events has described all that it speaks of. A field that bears the name
 * of a description, such as `queue`, holds that description's id. */
#pragma once

#include "viewer-export/read/source.h"

struct references;

struct references *references_create(void);
void references_destroy(struct references *references);

/* Takes the stream's next event. Says whether its process, its thread and all that it refers to
 * have been described by now. */
bool references_check(struct references *references, struct event *event);
