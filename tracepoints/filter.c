#include "tracepoints/filter.h"

#include "support/choice.h"
#include "support/message.h"
#include "tracepoints/clock.h"

#include <fnmatch.h>
#include <string.h>

bool filter_parse_kinds(const char *label, const char *text, unsigned *kinds)
{
    static const char *const names[KIND_COUNT + 1] = {"calls",          "kernels",    "transfers",
                                                      "other-commands", "builds",     "work-groups",
                                                      "samples",        "annotations"};
    unsigned named = 0;
    for (char item[MAX_WORD_BYTES]; list_next_word(&text, item);) {
        int kind = choice_find(label, item, names);
        if (kind < 0)
            return false;
        named |= 1U << kind;
    }
    if (named & (1U << KIND_WORK_GROUPS | 1U << KIND_SAMPLES))
        named |= 1U << KIND_KERNELS;
    if (named)
        *kinds = named;
    return true;
}

/* Not strtod, which follows the program's locale and sets its floating-point flags. */
bool filter_parse_seconds(const char *label, const char *text, uint64_t *ns)
{
    if (!text || !text[0])
        return true;
    size_t whole = strspn(text, "0123456789");
    const char *fraction = text + whole + (text[whole] == '.');
    size_t places = strspn(fraction, "0123456789");
    if (whole + places == 0 || whole > 9 || fraction[places]) {
        message("%s cannot be '%s'; use a number of seconds, such as 2 or 0.5", label, text);
        return false;
    }
    *ns = 0;
    for (size_t i = 0; i < whole; i++)
        *ns = 10 * *ns + (uint64_t)(text[i] - '0') * NS_PER_SECOND;
    for (uint64_t i = 0, unit = NS_PER_SECOND / 10; i < places; i++, unit /= 10)
        *ns += (uint64_t)(fraction[i] - '0') * unit;
    return true;
}

bool filter_matches(const char *patterns, const char *name)
{
    for (char pattern[MAX_WORD_BYTES]; list_next_word(&patterns, pattern);)
        if (fnmatch(pattern, name, 0) == 0)
            return true;
    return false;
}
