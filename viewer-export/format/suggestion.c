#include "viewer-export/format/suggestion.h"

#include <string.h>

enum { LONGEST_WORD = 63 };

/* Counts insertions, deletions, substitutions and swaps of neighbours. */
static unsigned edit_distance(const char *a, const char *b)
{
    size_t rows = strlen(a), columns = strlen(b);
    if (rows > LONGEST_WORD || columns > LONGEST_WORD)
        return G_MAXUINT;
    unsigned cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = (unsigned)(i + j);
                continue;
            }
            unsigned best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] +
                                 (g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1])));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

char *suggestion_for(const char *word, const GPtrArray *known)
{
    size_t letters = strlen(word) - strspn(word, "-");
    unsigned limit = letters < 3 ? 0 : letters < 6 ? 1 : 2;
    const char *closest = NULL;
    for (unsigned i = 0; i < known->len; i++) {
        const char *candidate = known->pdata[i];
        unsigned distance = edit_distance(word, candidate);
        if (letters >= 3 && strstr(candidate, word))
            distance = MIN(distance, 1);
        if (closest ? distance < limit : distance <= limit) {
            closest = candidate;
            limit = distance;
        }
    }
    return closest ? g_strdup_printf(" Did you mean '%s'?", closest) : g_strdup("");
}
