#pragma once

#include "runtime/compiler/core/tool.h"
#include "runtime/compiler/pipeline.h"
#include "runtime/compiler/protocol/protocol.h"

/* Answers the process's one request. It fills in the reply, and leaves it to be sealed. The request
 * itself names the passes to disable. */
enum build_outcome answer_request(const struct bundle *request, struct bundle *reply,
                                  struct pipeline_options pipeline, struct tool clang);
