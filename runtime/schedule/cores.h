/* The cores that workers stand for: real ones, emulated ones or simulated ones. */
#pragma once

#include <stdbool.h>

/* Fastest first. A CPU whose cores are all alike has only CORE_UNIFORM. */
enum core_kind {
    CORE_UNIFORM,
    CORE_PERFORMANCE,
    CORE_MIDDLE,
    CORE_EFFICIENCY,
    CORE_LOW_POWER,
    CORE_KIND_COUNT
};

enum { MAX_WORKERS = 1024 };

const char *core_kind_name(enum core_kind kind);

/* A guess at the speed beside a performance core, for use until one has been measured. */
double core_kind_usual_speed(enum core_kind kind);

struct core {
    enum core_kind kind;
    int cpu;      /* the operating system's number, or -1 */
    double speed; /* given to an emulated or simulated core; 1 for a real one */
};

struct core_list {
    unsigned count;
    struct core cores[MAX_WORKERS];
};

/* Reads speeds such as "1,0.4" or "8x1,16x0.55", and sorts them with the fastest first. Otherwise
 * it prints a message that names `label`, the option or variable, and returns false. */
bool core_list_parse(const char *label, const char *text, struct core_list *list);
