#pragma once

#include "cli/subcommand.h"

#include <stdio.h>

#define HELP_SUMMARY "show where an OpenCL program's time goes"

extern const struct subcommand_example help_first_steps[];

void help_print_overview(FILE *out);
void help_print_subcommand(const struct subcommand *subcommand);

/* Pieces that the man pages share. The caller frees them. */
char *help_synopsis(const struct subcommand *subcommand);
char *help_option_label(const struct subcommand_option *option);
char *help_option_text(const struct subcommand_option *option);
