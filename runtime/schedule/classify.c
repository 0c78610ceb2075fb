#include "runtime/schedule/classify.h"

#include <string.h>

/* Neighbouring ratings further apart than this belong to different kinds. Favoured cores, which
 * are only clocked higher, stay within it. */
#define CAPACITY_GAP 0.87
#define FREQUENCY_GAP 0.8

static const char *kind_info(hwloc_topology_t machine, int kind, const char *name)
{
    unsigned count;
    struct hwloc_info_s *infos;
    if (kind < 0 ||
        hwloc_cpukinds_get_info(machine, (unsigned)kind, NULL, NULL, &count, &infos, 0) != 0)
        return "";
    for (unsigned i = 0; i < count; i++)
        if (strcmp(infos[i].name, name) == 0)
            return infos[i].value;
    return "";
}

static double rating(hwloc_topology_t machine, int kind, const char *name)
{
    return (double)strtoul(kind_info(machine, kind, name), NULL, 10);
}

static bool has_type(hwloc_topology_t machine, int kind, const char *type)
{
    return strcmp(kind_info(machine, kind, "CoreType"), type) == 0;
}

static bool any_has_type(hwloc_topology_t machine, const char *type)
{
    for (int kind = 0; kind < hwloc_cpukinds_get_nr(machine, 0); kind++)
        if (has_type(machine, kind, type))
            return true;
    return false;
}

/* Whether a gap parts `value` from the next higher rating. */
static bool lies_below_gap(hwloc_topology_t machine, const char *name, double value, double gap)
{
    double next = 0;
    for (int kind = 0; kind < hwloc_cpukinds_get_nr(machine, 0); kind++) {
        double other = rating(machine, kind, name);
        if (other > value && (next == 0 || other < next))
            next = other;
    }
    return value > 0 && value < next * gap;
}

static enum core_kind tier_by(hwloc_topology_t machine, int own_kind, const char *name, double gap)
{
    double own = rating(machine, own_kind, name);
    bool gap_above = false, gap_below = false;
    for (int kind = 0; kind < hwloc_cpukinds_get_nr(machine, 0); kind++) {
        double value = rating(machine, kind, name);
        if (lies_below_gap(machine, name, value, gap))
            *(value >= own ? &gap_above : &gap_below) = true;
    }
    if (gap_above)
        return gap_below ? CORE_MIDDLE : CORE_EFFICIENCY;
    return gap_below ? CORE_PERFORMANCE : CORE_UNIFORM;
}

enum core_kind classify_cpu(hwloc_topology_t machine, hwloc_obj_t unit)
{
    int own = hwloc_cpukinds_get_by_cpuset(machine, unit->cpuset, 0);
    bool atoms = any_has_type(machine, "IntelAtom"), cores = any_has_type(machine, "IntelCore");
    enum core_kind kind = CORE_UNIFORM;
    if (atoms && cores) {
        kind = has_type(machine, own, "IntelAtom") ? CORE_EFFICIENCY : CORE_PERFORMANCE;
    } else if (!atoms && !cores) {
        kind = tier_by(machine, own, "LinuxCapacity", CAPACITY_GAP);
        if (kind == CORE_UNIFORM)
            kind = tier_by(machine, own, "FrequencyMaxMHz", FREQUENCY_GAP);
    }
    bool outside_l3 = hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_L3CACHE) > 0 &&
                      !hwloc_get_ancestor_obj_by_type(machine, HWLOC_OBJ_L3CACHE, unit);
    return kind == CORE_EFFICIENCY && outside_l3 ? CORE_LOW_POWER : kind;
}

unsigned cpu_megahertz(hwloc_topology_t machine, hwloc_obj_t unit)
{
    int kind = hwloc_cpukinds_get_by_cpuset(machine, unit->cpuset, 0);
    return (unsigned)rating(machine, kind, "FrequencyMaxMHz");
}
