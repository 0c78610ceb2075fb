#include "support/choice.h"

#include "support/message.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const runtime_choices[] = {"auto", "builtin", "system", NULL};
const char *const detail_choices[] = {"auto", "groups", NULL};

int choice_find(const char *label, const char *word, const char *const *choices)
{
    char list[512] = "";
    for (int i = 0; choices[i]; i++) {
        if (strcmp(word, choices[i]) == 0)
            return i;
        size_t length = strlen(list);
        const char *separator = choices[i + 1] ? ", " : " or ";
        snprintf(list + length, sizeof list - length, "%s%s", i ? separator : "", choices[i]);
    }
    message("%s cannot be '%s'; use %s", label, word, list);
    return -1;
}

int choice_from_environment(const char *variable, const char *const *choices)
{
    const char *word = getenv(variable);
    return word && word[0] ? choice_find(variable, word, choices) : 0;
}
