#pragma once

#include "viewer-export/model/model.h"

struct export_options {
    uint64_t from_ns, to_ns; /* since the first process started; a `to_ns` of 0 is the end */
    bool keep_every_slice;
    uint64_t max_bytes;     /* unless it is 0, the trace is thinned until it fits */
    enum model_depth depth; /* of the result's model */
};

struct export_result {
    struct model *model; /* of the whole recording */
    uint64_t slices;     /* before thinning */
    char *thinning_note; /* NULL unless the trace was thinned */
};

void export_result_clear(struct export_result *result);

/* Writes a recording's timeline as a Perfetto trace. */
bool export_timeline(const char *directory, const char *path, struct export_options options,
                     struct export_result *result, GError **error);
