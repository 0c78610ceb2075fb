#pragma once

#include "viewer-export/compare/comparison.h"
#include "viewer-export/format/table.h"

void comparison_print(const struct comparison *comparison, enum output_format format, FILE *out);
