#include "runtime/compiler/builtins/signature.h"

#include "support/macros.h"

#include <glib.h>

/* Longer than any builtin's, and short enough to bound the recursion. */
enum { MAX_MANGLED_LENGTH = 160 };

struct parser {
    const char *next;
    struct parameter seen[16]; /* the compound types so far, to which S_, S0_, ... refer */
    unsigned seen_count;
};

static bool accept(struct parser *parser, const char *text)
{
    if (!g_str_has_prefix(parser->next, text))
        return false;
    parser->next += strlen(text);
    return true;
}

static size_t parse_number(struct parser *parser)
{
    size_t number = 0;
    while (g_ascii_isdigit(*parser->next) && number < MAX_MANGLED_LENGTH)
        number = number * 10 + (size_t)(*parser->next++ - '0');
    return number;
}

/* Returns NULL unless a length and that many characters follow. */
static const char *parse_identifier(struct parser *parser, size_t *length)
{
    *length = parse_number(parser);
    const char *start = parser->next;
    if (*length == 0 || *length > strlen(start))
        return NULL;
    parser->next += *length;
    return start;
}

static void skip_qualifiers(struct parser *parser)
{
    if (accept(parser, "U3AS") && g_ascii_isdigit(*parser->next))
        parser->next++;
    accept(parser, "V");
    accept(parser, "K");
}

static bool remember(struct parser *parser, const struct parameter *type)
{
    if (parser->seen_count == ARRAY_LENGTH(parser->seen))
        return false;
    parser->seen[parser->seen_count++] = *type;
    return true;
}

static bool parse_substitution(struct parser *parser, struct parameter *type)
{
    size_t index = g_ascii_isdigit(*parser->next) ? parse_number(parser) + 1 : 0;
    if (index >= parser->seen_count)
        return false;
    *type = parser->seen[index];
    return accept(parser, "_");
}

static bool parse_type(struct parser *parser, struct parameter *type)
{
    bool parsed;
    if (accept(parser, "S"))
        return parse_substitution(parser, type);
    if (accept(parser, "Dh")) {
        *type = (struct parameter){.element = ELEMENT_HALF, .lanes = 1};
        return true;
    }
    if (g_ascii_islower(*parser->next)) {
        *type = (struct parameter){.element = *parser->next++, .lanes = 1};
        return true;
    }
    if (accept(parser, "P")) {
        /* What it points to counts as qualified even if it is private, which has no letters. */
        skip_qualifiers(parser);
        parsed = parse_type(parser, type) && remember(parser, type);
        type->pointer = true;
    } else if (accept(parser, "Dv")) {
        size_t lanes = parse_number(parser);
        parsed = lanes <= MAX_LANES && accept(parser, "_") && parse_type(parser, type);
        type->lanes = (unsigned)lanes;
    } else if (accept(parser, "U7_Atomic")) {
        parsed = parse_type(parser, type);
    } else {
        size_t length;
        const char *name = parse_identifier(parser, &length);
        *type = (struct parameter){.element = ELEMENT_NAMED, .lanes = 1, .type_name = name};
        parsed = name != NULL;
    }
    return parsed && remember(parser, type);
}

bool signature_parse(const char *mangled, struct signature *signature)
{
    struct parser parser = {.next = mangled};
    if (strlen(mangled) > MAX_MANGLED_LENGTH || !accept(&parser, "_Z"))
        return false;
    size_t length;
    const char *name = parse_identifier(&parser, &length);
    if (!name || length >= SIGNATURE_MAX_NAME)
        return false;
    *signature = (struct signature){0};
    memcpy(signature->name, name, length);
    accept(&parser, "v");
    for (; *parser.next; signature->count++) {
        if (signature->count == SIGNATURE_MAX_PARAMETERS ||
            !parse_type(&parser, &signature->parameters[signature->count]))
            return false;
    }
    return true;
}

char *signature_scalar_symbol(const struct signature *signature, const char *prefix)
{
    GString *symbol = g_string_new(NULL);
    g_string_printf(symbol, "_Z%zu%s%s", strlen(prefix) + strlen(signature->name), prefix,
                    signature->name);
    for (unsigned i = 0; i < signature->count; i++) {
        if (signature->parameters[i].pointer)
            g_string_append_c(symbol, 'P');
        g_string_append_c(symbol, signature->parameters[i].element);
    }
    return g_string_free(symbol, false);
}

bool element_is_signed(char element)
{
    return element == 'c' || element == 's' || element == 'i' || element == 'l';
}
