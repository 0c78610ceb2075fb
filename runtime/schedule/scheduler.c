#include "runtime/schedule/scheduler.h"

#include "support/choice.h"
#include "support/message.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const policy_names[] = {"hybrid", "static", "dynamic", "guided",
                                    "steal",  "p-only", "e-only",  NULL};

bool scheduler_parse(const char *label, const char *text, struct scheduler *scheduler)
{
    static const char prefix[] = "dynamic:";
    if (strncmp(text, prefix, strlen(prefix)) != 0) {
        int policy = choice_find(label, text, policy_names);
        *scheduler = (struct scheduler){.policy = policy < 0 ? POLICY_HYBRID : policy};
        return policy >= 0;
    }
    char *end;
    long long chunk = strtoll(text + strlen(prefix), &end, 10);
    if (*end || chunk < 1 || chunk > INT32_MAX) {
        message("%s cannot be '%s'; give a number of groups, as in dynamic:1", label, text);
        return false;
    }
    *scheduler = (struct scheduler){POLICY_DYNAMIC, (uint32_t)chunk};
    return true;
}

void scheduler_format(struct scheduler scheduler, char name[SCHEDULER_NAME_BYTES])
{
    snprintf(name, SCHEDULER_NAME_BYTES, scheduler.chunk ? "%s:%u" : "%s",
             policy_names[scheduler.policy], scheduler.chunk);
}

bool policy_uses_kind(enum policy_name policy, enum core_kind kind)
{
    if (policy == POLICY_P_ONLY)
        return kind == CORE_PERFORMANCE;
    return policy != POLICY_E_ONLY || kind > CORE_PERFORMANCE;
}

bool policy_suits(enum policy_name policy, const struct core_list *cores)
{
    for (unsigned i = 0; i < cores->count; i++)
        if (policy_uses_kind(policy, cores->cores[i].kind))
            return true;
    return false;
}

bool scheduler_check(struct scheduler scheduler, const struct core_list *cores)
{
    if (policy_suits(scheduler.policy, cores))
        return true;
    bool uniform = cores->cores[0].kind == CORE_UNIFORM;
    message("the %s scheduler needs %s cores, but %s; try --emulate-cores 1,0.4",
            policy_names[scheduler.policy],
            scheduler.policy == POLICY_P_ONLY ? "performance" : "efficiency",
            uniform ? "the cores here are all of one kind" : "none is among the cores in use");
    return false;
}
