#include "runtime/compiler/front/options.h"

#include "runtime/compiler/core/compilation.h"
#include "runtime/compiler/front/foreign_options.h"

#include <stdio.h>
#include <string.h>

enum { COMPILES = 1, LINKS = 2, FOR_CLANG = 4 };

static const struct flag {
    const char *name;
    unsigned uses;
} flags[] = {
    {"-cl-single-precision-constant", COMPILES | FOR_CLANG},
    {"-cl-fp32-correctly-rounded-divide-sqrt", COMPILES | FOR_CLANG},
    {"-cl-mad-enable", COMPILES | FOR_CLANG},
    {"-cl-uniform-work-group-size", COMPILES | FOR_CLANG},
    {"-cl-no-signed-zeros", COMPILES | LINKS | FOR_CLANG},
    {"-cl-unsafe-math-optimizations", COMPILES | LINKS | FOR_CLANG},
    {"-cl-finite-math-only", COMPILES | LINKS | FOR_CLANG},
    {"-cl-fast-relaxed-math", COMPILES | LINKS | FOR_CLANG},
    {"-w", COMPILES | FOR_CLANG},
    {"-Werror", COMPILES | FOR_CLANG},
    {"-cl-denorms-are-zero", COMPILES | LINKS},
    {"-cl-opt-disable", COMPILES | LINKS},
    {"-O0", COMPILES | LINKS},
    {"-create-library", LINKS},
    /* These allow something that is of no use here, or ask for what is always done. */
    {"-enable-link-options", LINKS},
    {"-cl-no-subgroup-ifp", COMPILES | LINKS},
    {"-cl-strict-aliasing", COMPILES},
    {"-cl-kernel-arg-info", COMPILES},
    {"-g", COMPILES},
};

/* Whether the apostrophe at `at` opens a quotation, as a shell's would. To other drivers it is an
 * ordinary character, so it quotes only where their reading could not be meant: around a whole
 * option or folder, or around a macro's value that holds a space. `word` is what precedes it. */
static bool apostrophe_quotes(const char *at, const char *word)
{
    const char *closing = strchr(at + 1, '\'');
    if (!closing || (closing[1] && !g_ascii_isspace(closing[1])))
        return false;
    if (!*word || g_str_equal(word, "-I") || g_str_equal(word, "-D"))
        return true;
    return g_str_has_suffix(word, "=") && memchr(at, ' ', (size_t)(closing - at));
}

/* Whether the text starts with one of the character constants that splitting would break. */
static bool is_special_character_constant(const char *text)
{
    return g_str_has_prefix(text, "' '") || g_str_has_prefix(text, "'\"'");
}

/* Moves the word at `*text` to `word`. Double quotes keep spaces in it, and a backslash protects a
 * quote or a space. Nothing else is special as it would be to a shell. */
static bool take_word(const char **text, GString *word)
{
    const char *at = *text;
    char quote = '\0';
    while (*at && (quote || !g_ascii_isspace(*at))) {
        bool follows_apostrophe = at > *text && at[-1] == '\'';
        if (!quote && strchr(word->str, '=') && is_special_character_constant(at)) {
            g_string_append_len(word, at, 3);
            at += 3;
        } else if (*at == '\\' && quote != '\'' && at[1] && strchr("\\\"' ", at[1])) {
            /* The backslash of '\\' and of '\'' is C's. */
            if (at[1] == '\\' || (follows_apostrophe && at[2] == '\''))
                g_string_append_c(word, '\\');
            g_string_append_c(word, at[1]);
            at += 2;
        } else if (*at == quote) {
            quote = '\0';
            at++;
        } else if (!quote && (*at == '"' ? strchr(at + 1, '"') != NULL
                                         : *at == '\'' && apostrophe_quotes(at, word->str))) {
            quote = *at++;
        } else {
            g_string_append_c(word, *at++);
        }
    }
    *text = at;
    return !quote || build_error(NULL, "a quote in the options is not closed");
}

static GPtrArray *split_words(const char *text)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(1, g_free, true);
    for (;;) {
        while (g_ascii_isspace(*text))
            text++;
        if (!*text)
            return g_steal_pointer(&words);
        g_autoptr(GString) word = g_string_new("");
        if (!take_word(&text, word))
            return NULL;
        g_ptr_array_add(words, g_strdup(word->str));
    }
}

static const struct flag *find_flag(const char *word, unsigned use)
{
    for (size_t i = 0; i < ARRAY_LENGTH(flags); i++)
        if (g_str_equal(word, flags[i].name) && flags[i].uses & use)
            return &flags[i];
    return NULL;
}

static void apply_flag(struct options *options, const struct flag *flag)
{
    g_ptr_array_add(options->flags, (char *)flag->name);
    if (flag->uses & FOR_CLANG)
        g_ptr_array_add(options->clang_arguments, g_strdup(flag->name));
    if (g_str_equal(flag->name, "-cl-denorms-are-zero"))
        g_ptr_array_add(options->clang_arguments, g_strdup("-fdenormal-fp-math=preserve-sign"));
    options->optimise &=
        !g_str_equal(flag->name, "-cl-opt-disable") && !g_str_equal(flag->name, "-O0");
    options->create_library |= g_str_equal(flag->name, "-create-library");
}

/* Notes the words from `first` to `last`, which are one option. */
static void note_no_effect(char **first, char **last, const char *where)
{
    fprintf(stderr, "note: '%s%s%s' has no effect %s\n", *first, last > first ? " " : "",
            last > first ? *last : "", where);
}

static bool apply_version(struct options *options, const char *word)
{
    /* No query names 2.0, since parts of it are absent, but programs for GPUs ask for it. */
    static const char *const known[] = {"CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0"};
    for (size_t i = 0; i < ARRAY_LENGTH(known); i++) {
        if (g_ascii_strcasecmp(strchr(word, '=') + 1, known[i]) == 0) {
            options->version = known[i];
            return true;
        }
    }
    return build_error(NULL, "'%s' names no version of OpenCL C", word);
}

/* Applies -D, -U or -I. */
static bool apply_preprocessor_option(struct options *options, char ***words)
{
    const char *word = **words;
    const char *value = word[2] ? word + 2 : *++*words;
    if (!value || !value[0])
        return build_error(NULL, "'%s' needs a value", word);
    if (word[1] == 'I')
        g_ptr_array_add(options->include_folders, g_strdup(value));
    else
        g_ptr_array_add(options->clang_arguments, g_strdup_printf("-%c%s", word[1], value));
    return true;
}

/* Only a warning's name may follow the -W. With a comma, as in -Wl,... it would pass options on. */
static bool is_warning_option(const char *word)
{
    return g_str_has_prefix(word, "-W") &&
           !word[2 + strspn(word + 2, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-+=#")];
}

static bool apply_compiler_option(struct options *options, char ***words, enum build_step step)
{
    const char *word = **words;
    const struct flag *flag = find_flag(word, COMPILES);
    if (flag)
        apply_flag(options, flag);
    else if (is_warning_option(word))
        g_ptr_array_add(options->clang_arguments, g_strdup(word));
    else if (g_str_has_prefix(word, "-cl-std="))
        return apply_version(options, word);
    else if (word[0] == '-' && word[1] && strchr("DUI", word[1]))
        return apply_preprocessor_option(options, words);
    else
        return build_error(NULL, "'%s' is not an OpenCL %s option", word,
                           step == BUILD_LINK ? "linker" : "compiler");
    return true;
}

/* Applies the option at `*words`, and moves past its value if that is the next word. */
static bool apply_option(struct options *options, char ***words, enum build_step step)
{
    char **first = *words;
    const struct flag *flag = step == BUILD_LINK ? find_flag(*first, LINKS) : NULL;
    if (flag) {
        apply_flag(options, flag);
        return true;
    }
    unsigned foreign_words = foreign_option_length(first);
    if (foreign_words) {
        *words += foreign_words - 1;
        note_no_effect(first, *words, "on this device");
        return true;
    }
    if (!apply_compiler_option(options, words, step))
        return false;
    if (step == BUILD_LINK)
        note_no_effect(first, *words, "when linking");
    return true;
}

bool options_parse(struct options *options, const char *text, enum build_step step)
{
    *options = (struct options){
        .clang_arguments = g_ptr_array_new_with_free_func(g_free),
        .include_folders = g_ptr_array_new_with_free_func(g_free),
        .flags = g_ptr_array_new(),
        .version = "CL1.2",
        .optimise = true,
    };
    g_autoptr(GPtrArray) words = split_words(text);
    if (!words)
        return false;
    for (char **word = (char **)words->pdata; *word; word++)
        if (!apply_option(options, &word, step))
            return false;
    if (options_have(options, "-enable-link-options") && !options->create_library)
        return build_error(NULL, "'-enable-link-options' needs '-create-library'");
    /* Programs written for other drivers expect the working directory to be searched. */
    g_ptr_array_add(options->include_folders, g_strdup("."));
    return true;
}

void options_clear(struct options *options)
{
    g_ptr_array_unref(options->clang_arguments);
    g_ptr_array_unref(options->include_folders);
    g_ptr_array_unref(options->flags);
}

bool options_have(const struct options *options, const char *flag)
{
    return g_ptr_array_find_with_equal_func(options->flags, flag, g_str_equal, NULL);
}
