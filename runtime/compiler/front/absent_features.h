#pragma once

#include "runtime/compiler/core/compilation.h"

/* Fails if the program uses a part of OpenCL C 2.0 that the device lacks, and names that part. */
bool check_features(struct compilation *compilation);
