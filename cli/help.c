#include "cli/help.h"

#include "viewer-export/format/text.h"

#include <string.h>

enum { LABEL_COLUMNS = 26 };

const struct subcommand_example help_first_steps[] = {
    {"clscope run -- ./app", "trace a program and print its report"},
    {"clscope open", "look at that run's timeline in Perfetto"},
    {"clscope run --runtime builtin -- ./app",
     "run it on the built-in CPU runtime, to see work-groups and source lines"},
    {"clscope report --kernel blur", "show one kernel's hot lines"},
    {0},
};

char *help_synopsis(const struct subcommand *subcommand)
{
    return g_strconcat("clscope ", subcommand->name, subcommand->options ? " [OPTION...]" : "",
                       subcommand->operands ? " " : "", subcommand->operands, NULL);
}

char *help_option_label(const struct subcommand_option *option)
{
    GString *label = g_string_new(NULL);
    if (option->letter)
        g_string_append_printf(label, "-%c, ", option->letter);
    g_string_append_printf(label, "--%s", option->name);
    if (option->value)
        g_string_append_printf(label, " %s", option->value);
    return g_string_free(label, false);
}

char *help_option_text(const struct subcommand_option *option)
{
    if (!option->choices)
        return g_strdup(option->help);
    g_autofree char *choices = g_strjoinv(", ", (char **)option->choices);
    return g_strdup_printf("%s (%s)", option->help, choices);
}

static void print_labelled(FILE *out, const char *label, int columns, const char *text)
{
    if ((int)strlen(label) + 4 > columns) {
        fprintf(out, "  %s\n", label);
        label = "";
    }
    g_autofree char *lead = g_strdup_printf("  %-*s", columns - 2, label);
    text_print_wrapped(out, lead, text);
}

static void print_examples(FILE *out, const struct subcommand_example *examples)
{
    fputs("\nExamples:\n", out);
    for (const struct subcommand_example *example = examples; example->command; example++) {
        fprintf(out, "  %s\n", example->command);
        text_print_wrapped(out, "      ", example->purpose);
    }
}

void help_print_overview(FILE *out)
{
    fputs("clscope: " HELP_SUMMARY "\n\n"
          "Usage: clscope COMMAND [OPTION...] [ARG...]\n"
          "       clscope --help | --version\n\nCommands:\n",
          out);
    FOR_EACH_SUBCOMMAND (each)
        print_labelled(out, (*each)->name, 13, (*each)->summary);
    print_examples(out, help_first_steps);
    fputs("\n'clscope COMMAND --help' gives a command's options and more examples.\n", out);
}

void help_print_subcommand(const struct subcommand *subcommand)
{
    g_autofree char *synopsis = help_synopsis(subcommand);
    printf("Usage: %s\n", synopsis);
    g_auto(GStrv) paragraphs = g_strsplit(subcommand->description, "\n", 0);
    for (char **paragraph = paragraphs; *paragraph; paragraph++) {
        putchar('\n');
        text_print_wrapped(stdout, "", *paragraph);
    }
    fputs("\nOptions:\n", stdout);
    FOR_EACH_OPTION (option, subcommand) {
        g_autofree char *label = help_option_label(option);
        g_autofree char *text = help_option_text(option);
        print_labelled(stdout, label, LABEL_COLUMNS, text);
    }
    print_labelled(stdout, "-h, --help", LABEL_COLUMNS, "show this help");
    print_examples(stdout, subcommand->examples);
}
