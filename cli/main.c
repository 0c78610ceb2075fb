#include "cli/help.h"
#include "support/message.h"
#include "viewer-export/format/suggestion.h"

#include <errno.h>
#include <stdlib.h>

static int dispatch(int count, char **words)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH_SUBCOMMAND (each) {
        if (g_str_equal(words[0], (*each)->name))
            return subcommand_run(*each, count, words);
        g_ptr_array_add(names, (char *)(*each)->name);
    }
    g_ptr_array_add(names, (char *)"--help");
    g_ptr_array_add(names, (char *)"--version");
    g_autofree char *suggestion = suggestion_for(words[0], names);
    message("'%s' is not a command.%s See 'clscope --help'.", words[0], suggestion);
    return EXIT_USAGE;
}

static int run(int count, char **words)
{
    if (count == 0) {
        help_print_overview(stderr);
        return EXIT_USAGE;
    }
    if (g_strv_contains((const char *[]){"help", "--help", "-h", NULL}, words[0])) {
        if (count > 1)
            return dispatch(2, (char *[]){words[1], (char *)"--help", NULL});
        help_print_overview(stdout);
        return EXIT_SUCCESS;
    }
    if (g_strv_contains((const char *[]){"version", "--version", "-V", NULL}, words[0])) {
        puts("clscope " CLSCOPE_VERSION);
        return EXIT_SUCCESS;
    }
    return dispatch(count, words);
}

int main(int argc, char **argv)
{
    int status = run(argc - 1, argv + 1);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        message("cannot write the output: %s", g_strerror(errno));
        return EXIT_FAILURE;
    }
    return status;
}
