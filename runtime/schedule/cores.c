#include "runtime/schedule/cores.h"

#include "support/message.h"

#include <locale.h>
#include <stdlib.h>

#define SLOWEST_SPEED 0.01

static const struct {
    const char *name;
    double usual_speed;
} kinds[CORE_KIND_COUNT] = {
    [CORE_UNIFORM] = {"uniform", 1},        [CORE_PERFORMANCE] = {"performance", 1},
    [CORE_MIDDLE] = {"middle", 0.75},       [CORE_EFFICIENCY] = {"efficiency", 0.5},
    [CORE_LOW_POWER] = {"low-power", 0.35},
};

const char *core_kind_name(enum core_kind kind)
{
    return kinds[kind].name;
}

double core_kind_usual_speed(enum core_kind kind)
{
    return kinds[kind].usual_speed;
}

/* Reads "SPEED" or "COUNTxSPEED" and returns what follows it, or NULL. */
static const char *parse_entry(const char *text, locale_t locale, struct core_list *list)
{
    char *end;
    long count = strtol(text, &end, 10);
    if (*end == 'x')
        text = end + 1;
    else
        count = 1;
    double speed = strtod_l(text, &end, locale);
    if (!(speed >= SLOWEST_SPEED && speed <= 1) || count < 1 || count > MAX_WORKERS - list->count)
        return NULL;
    while (count--)
        list->cores[list->count++] = (struct core){.cpu = -1, .speed = speed};
    return end;
}

static int fastest_first(const void *left, const void *right)
{
    const struct core *a = left, *b = right;
    return (a->speed < b->speed) - (a->speed > b->speed);
}

static void assign_kinds(struct core_list *list)
{
    double fastest = list->cores[0].speed, slowest = list->cores[list->count - 1].speed;
    for (struct core *core = list->cores; core < list->cores + list->count; core++) {
        if (fastest == slowest)
            core->kind = CORE_UNIFORM;
        else if (core->speed == fastest)
            core->kind = CORE_PERFORMANCE;
        else
            core->kind = core->speed == slowest ? CORE_EFFICIENCY : CORE_MIDDLE;
    }
}

bool core_list_parse(const char *label, const char *text, struct core_list *list)
{
    /* The program's own locale may have a decimal comma. glibc allocates nothing for this one. */
    locale_t locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    list->count = 0;
    const char *rest = parse_entry(text, locale, list);
    while (rest && *rest == ',')
        rest = parse_entry(rest + 1, locale, list);
    freelocale(locale);
    if (!rest || *rest) {
        message("%s cannot be '%s'; list up to %d speeds from 0.01 to 1, such as 1,0.4 or "
                "8x1,16x0.55",
                label, text, MAX_WORKERS);
        return false;
    }
    qsort(list->cores, list->count, sizeof *list->cores, fastest_first);
    assign_kinds(list);
    return true;
}
