/* Fills a comparison from recordings of real runs. */
#pragma once

#include "viewer-export/compare/comparison.h"

/* Where, below the comparison's directory, a run is recorded. The caller frees it. */
char *run_directory(const struct comparison *comparison, const char *directory, unsigned contender,
                    unsigned round);

/* Reads every run, and writes the directory's trace from each scheduler's median one. */
bool runs_compare(struct comparison *comparison, const char *directory, GError **error);
