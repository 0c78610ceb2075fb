#include "layer/includes.h"

#include "support/files.h"
#include "tracepoints/injected.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The source or a header. */
struct file {
    struct file *next;
    char *name; /* its path, or an embedded header's name, or "" */
    char *text; /* with its lines spliced */
    const struct header *embedded;
    dev_t device;
    ino_t inode;
};

struct scan {
    const struct include_search *search;
    header_visitor *visit;
    void *data;
    char *words; /* of the options: each ends with a NUL, and an empty one ends them */
    struct file *first, **end;
    size_t count, bytes;
    bool includes_macro, whole;
};

/* Quotes group, and only white space outside them separates. */
static char *split_options(const char *options)
{
    char *words = calloc(1, strlen(options) + 2), *word = words, *end = words, quote = 0;
    for (const char *at = options; words && *at; at++) {
        bool starts_word = end == word, starts_folder = strcmp(word, "-I") == 0;
        if (at[0] == '\\' && at[1] && strchr("\" ", at[1]))
            *end++ = *++at;
        else if (quote ? *at == quote
                       : *at == '"' || (*at == '\'' && (starts_word || starts_folder)))
            quote = (char)(quote ? 0 : *at);
        else if (quote || !strchr(" \t\r\n", *at))
            *end++ = *at;
        else if (!starts_word)
            word = ++end;
    }
    return words;
}

/* Gives the next value of an option such as -I, which may be joined to it, or NULL. */
static const char *next_value(const char **words, const char *option)
{
    while (**words) {
        const char *word = *words;
        *words += strlen(word) + 1;
        if (strncmp(word, option, strlen(option)) == 0)
            return word[strlen(option)] ? word + strlen(option) : *words;
    }
    return NULL;
}

/* Takes out each backslash that ends a line, with that line's end. */
static char *splice_lines(const char *text, size_t size)
{
    char *spliced = calloc(1, size + 1), *end = spliced;
    for (size_t i = 0; spliced && i < size; i++) {
        size_t last = text[i] == '\\' ? i + 1 + strspn(text + i + 1, " \t\r") : i;
        if (last > i && text[last] == '\n')
            i = last;
        else
            *end++ = (char)(text[i] ?: ' ');
    }
    return spliced;
}

static void add_file(struct scan *scan, struct file found, const char *name, const char *text,
                     size_t size)
{
    struct file *file = malloc(sizeof *file);
    found.name = strdup(name);
    found.text = splice_lines(text, size);
    if (file && found.name && found.text) {
        *file = found;
        *scan->end = file;
        scan->end = &file->next;
        return;
    }
    scan->whole = false;
    free(found.name);
    free(found.text);
    free(file);
}

/* Whether the header is new, and within the limits. */
static bool admit(struct scan *scan, const struct file *found, size_t size)
{
    for (const struct file *file = scan->first; file; file = file->next)
        if (file->embedded == found->embedded && file->device == found->device &&
            file->inode == found->inode)
            return false;
    if (scan->count == MAX_HEADERS || size > MAX_HEADER_BYTES - scan->bytes)
        return scan->whole = false;
    scan->count++;
    scan->bytes += size;
    return true;
}

static void try_path(struct scan *scan, const char *path, const char *name)
{
    for (size_t i = 0; i < scan->search->embedded_count; i++) {
        const struct header *header = &scan->search->embedded[i];
        struct file found = {.embedded = header};
        if (strcmp(header->name, path) == 0 && admit(scan, &found, header->size)) {
            scan->visit(scan->data, header);
            add_file(scan, found, path, header->text, header->size);
        }
    }
    /* Reading a pipe or a device would take from the driver, or never end. */
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    struct file found = {.device = status.st_dev, .inode = status.st_ino};
    if (!admit(scan, &found, (size_t)status.st_size))
        return;
    size_t size;
    char *text = read_file(path, &size);
    if (text) {
        scan->visit(scan->data, &(struct header){name, path, text, size});
        add_file(scan, found, path, text, size);
    } else if (errno != EACCES) {
        scan->whole = false;
    }
    free(text);
}

static void try_in(struct scan *scan, const char *directory, size_t length, const char *name)
{
    char path[PATH_MAX];
    if (length && snprintf(path, sizeof path, "%.*s/%s", (int)length, directory, name) < PATH_MAX)
        try_path(scan, path, name);
}

static void try_name(struct scan *scan, const struct file *from, const char *start, size_t length)
{
    char name[PATH_MAX];
    if (!length || length >= sizeof name)
        return;
    *(char *)mempcpy(name, start, length) = 0;
    if (name[0] != '/') {
        const char *slash = strrchr(from->name, '/');
        try_in(scan, from->name, slash ? (size_t)(slash - from->name) : 0, name);
        static const char *const options[] = {"-I", "-isystem", "-iquote", "-idirafter"};
        for (size_t i = 0; i < sizeof options / sizeof *options; i++)
            for (const char *words = scan->words, *value; (value = next_value(&words, options[i]));)
                try_in(scan, value, strlen(value), name);
    }
    try_path(scan, name, name);
}

/* Tries a name in quotes or angle brackets, or a bare one that a macro may put in quotes. */
static void try_operand(struct scan *scan, const struct file *from, const char *at)
{
    const char *ends = *at == '"' ? "\"\n" : *at == '<' ? ">\n" : NULL;
    at += ends != NULL;
    try_name(scan, from, at, strcspn(at, ends ?: " \t\r\n"));
}

/* Passes over blanks and comments. Far from their end, a comment is left as it is. */
static const char *skip_blanks(const char *at)
{
    enum { LONGEST_COMMENT = 4096 };
    for (;;) {
        at += strspn(at, " \t\f\v");
        const char *end = at[0] == '/' && at[1] == '*'
                              ? memmem(at + 2, strnlen(at + 2, LONGEST_COMMENT), "*/", 2)
                              : NULL;
        if (!end)
            return at;
        at = end + 2;
    }
}

static const char *skip_word(const char *at)
{
    return skip_blanks(
        at + strspn(at, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"));
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* A # counts anywhere in a line, since a comment or a byte-order mark may come before it. */
static void scan_file(struct scan *scan, const struct file *file)
{
    for (const char *at = file->text; (at = strchr(at, '#'));) {
        const char *directive = skip_blanks(at + 1), *operand = skip_word(directive);
        if (starts_with(directive, "include") || starts_with(directive, "import")) {
            scan->includes_macro |= *operand != '"' && *operand != '<';
            /* The name may be a macro's argument. */
            const char *argument = skip_word(operand);
            if (argument != operand && *argument == '(')
                try_name(scan, file, argument + 1, strcspn(argument + 1, ",)\n"));
            else
                try_operand(scan, file, operand);
        } else if (scan->includes_macro && starts_with(directive, "define")) {
            try_operand(scan, file, skip_word(operand));
        }
        at++;
    }
}

static void scan_files(struct scan *scan)
{
    for (const struct file *file = scan->first; file; file = file->next)
        scan_file(scan, file);
}

static void scan_all(struct scan *scan)
{
    for (const char *words = scan->words, *value; (value = next_value(&words, "-include"));)
        try_name(scan, scan->first, value, strlen(value));
    scan_files(scan);
    if (!scan->includes_macro)
        return;
    for (const char *words = scan->words, *value; (value = next_value(&words, "-D"));)
        if (strchr(value, '='))
            try_operand(scan, scan->first, strchr(value, '=') + 1);
    scan_files(scan);
}

bool includes_visit(const struct include_search *search, header_visitor *visit, void *data)
{
    struct undisturbed program = undisturbed_begin();
    struct scan scan = {search, visit, data, split_options(search->options ?: ""), .whole = true};
    scan.end = &scan.first;
    add_file(&scan, (struct file){0}, "", search->source, strlen(search->source));
    if (scan.words && scan.first)
        scan_all(&scan);
    for (struct file *file = scan.first, *next; file; file = next) {
        next = file->next;
        free(file->name);
        free(file->text);
        free(file);
    }
    bool whole = scan.whole && scan.words;
    free(scan.words);
    undisturbed_end(program);
    return whole;
}
