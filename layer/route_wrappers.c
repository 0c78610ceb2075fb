/* Expands the table of entry points into each route's wrappers. */
#include "layer/routes.h"

// clang-format off
#define DEFINE_IN_SLOT(slot, name, type, ...) \
    static type name##_in_slot_##slot(PARAMETERS(__VA_ARGS__)) \
    { \
        entered_route = &routes[slot]; \
        return routed_##name(ARGUMENTS(__VA_ARGS__)); \
    }
#define DEFINE_IN_SLOTS(name, type, returns, ...) \
    ROUTE_SLOTS(DEFINE_IN_SLOT, name, type, __VA_ARGS__)
// clang-format on
ENTRY_POINTS(DEFINE_IN_SLOTS, DEFINE_IN_SLOTS)

#define LIST_IN_SLOT(slot, name) [slot].name = name##_in_slot_##slot,
#define LIST_IN_SLOTS(name, ...) ROUTE_SLOTS(LIST_IN_SLOT, name)
const struct dispatch route_wrappers[] = {ENTRY_POINTS(LIST_IN_SLOTS, LIST_IN_SLOTS)};
