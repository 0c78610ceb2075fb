/* The names of the scheduling policies, and which cores each one uses. */
#pragma once

#include "runtime/schedule/cores.h"

#include <stdint.h>

enum policy_name {
    POLICY_HYBRID,
    POLICY_STATIC,
    POLICY_DYNAMIC,
    POLICY_GUIDED,
    POLICY_STEAL,
    POLICY_P_ONLY,
    POLICY_E_ONLY,
    POLICY_COUNT
};

/* In the enum's order, ending with NULL. */
extern const char *const policy_names[];

/* All zeros is the default. */
struct scheduler {
    enum policy_name policy;
    uint32_t chunk; /* the groups that `dynamic:N` hands out at once, or 0 */
};

/* Reads a policy's name or "dynamic:N". Otherwise it prints a message that names `label`, the
 * option or variable, and returns false. */
bool scheduler_parse(const char *label, const char *text, struct scheduler *scheduler);

enum { SCHEDULER_NAME_BYTES = 24 };
void scheduler_format(struct scheduler scheduler, char name[SCHEDULER_NAME_BYTES]);

bool policy_uses_kind(enum policy_name policy, enum core_kind kind);

/* Whether the policy uses any of these cores. scheduler_check says why not, in a message. */
bool policy_suits(enum policy_name policy, const struct core_list *cores);
bool scheduler_check(struct scheduler scheduler, const struct core_list *cores);
