/* The pictures on the report's page. */
#pragma once

#include "viewer-export/model/model.h"

#include <stdio.h>

/* A histogram of the kernel's group times, and a heat map of its longest shape's groups. */
void charts_print_groups(const struct kernel *kernel, FILE *out);

/* A bar for each worker: its busy share of the time in which kernels ran. */
void charts_print_utilisation(const struct model *model, FILE *out);
