#include "runtime/schedule/topology.h"

#include "runtime/schedule/cgroup.h"
#include "runtime/schedule/classify.h"
#include "support/message.h"

#include <hwloc/glibc-sched.h>
#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

/* hwloc learns Intel's core types by moving the calling thread to each CPU in turn, which is slow
 * on a busy machine and tells nothing new on any other processor. */
static bool must_visit_each_cpu(void)
{
#ifdef __x86_64__
    enum { HYBRID_BIT = 1 << 15 };
    unsigned a, b, c, d;
    return __get_cpuid_count(7, 0, &a, &b, &c, &d) && (d & HYBRID_BIT);
#else
    return false;
#endif
}

static void allow_only(hwloc_topology_t machine, const struct cpu_mask *allowed)
{
    hwloc_bitmap_t mask = hwloc_bitmap_alloc();
    if (mask &&
        hwloc_cpuset_from_glibc_sched_affinity(machine, mask, allowed->sets, sizeof *allowed) ==
            0 &&
        hwloc_bitmap_and(mask, mask, hwloc_topology_get_allowed_cpuset(machine)) == 0)
        hwloc_topology_allow(machine, mask, NULL, HWLOC_ALLOW_FLAG_CUSTOM);
    hwloc_bitmap_free(mask);
}

static bool discover(hwloc_topology_t machine, const char *xml)
{
    unsigned long flags = HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED |
                          HWLOC_TOPOLOGY_FLAG_NO_DISTANCES | HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS;
    if (!must_visit_each_cpu())
        flags |= HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING;
    if (hwloc_topology_set_flags(machine, flags) != 0 ||
        (xml && hwloc_topology_set_xmlbuffer(machine, xml, (int)strlen(xml) + 1) != 0) ||
        hwloc_topology_load(machine) != 0)
        return false;
    return true;
}

static struct cpu describe_cpu(hwloc_topology_t machine, hwloc_obj_t unit)
{
    static const hwloc_obj_type_t caches[] = {HWLOC_OBJ_L1CACHE, HWLOC_OBJ_L2CACHE,
                                              HWLOC_OBJ_L3CACHE};
    hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(machine, HWLOC_OBJ_CORE, unit);
    int node = hwloc_bitmap_first(unit->nodeset);
    struct cpu cpu = {
        .number = (int)unit->os_index,
        .kind = classify_cpu(machine, unit),
        .core = (core ? core : unit)->logical_index,
        .numa_node = node < 0 ? 0 : (unsigned)node,
        .megahertz = cpu_megahertz(machine, unit),
    };
    for (size_t level = 0; level < ARRAY_LENGTH(caches); level++) {
        hwloc_obj_t cache = hwloc_get_ancestor_obj_by_type(machine, caches[level], unit);
        cpu.cache_bytes[level] = cache ? cache->attr->cache.size : 0;
    }
    return cpu;
}

static void list_cpus(hwloc_topology_t machine, struct topology *topology)
{
    hwloc_const_cpuset_t allowed = hwloc_topology_get_allowed_cpuset(machine);
    for (hwloc_obj_t unit = NULL;
         (unit = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_PU, unit));) {
        if (!hwloc_bitmap_isset(allowed, unit->os_index))
            continue;
        struct cpu *cpu = &topology->cpus[topology->cpu_count++];
        *cpu = describe_cpu(machine, unit);
        if (cpu > topology->cpus && cpu[-1].core == cpu->core)
            cpu->sibling = cpu[-1].sibling + 1;
    }
}

static void describe_machine(hwloc_topology_t machine, struct topology *topology)
{
    identify_processor(machine, &topology->identity);

    hwloc_obj_t cache = hwloc_get_obj_by_type(machine, HWLOC_OBJ_L1CACHE, 0);
    topology->cache_line_bytes =
        cache && cache->attr->cache.linesize ? cache->attr->cache.linesize : CACHE_LINE;

    char *xml;
    int length;
    if (hwloc_topology_export_xmlbuffer(machine, &xml, &length, 0) == 0) {
        topology->xml = strdup(xml);
        hwloc_free_xmlbuffer(machine, xml);
    }
}

struct topology *topology_load(const char *xml)
{
    hwloc_topology_t machine;
    if (hwloc_topology_init(&machine) != 0)
        return NULL;
    struct topology *topology = NULL;
    if (discover(machine, xml)) {
        size_t units = (size_t)hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_PU);
        topology = calloc(1, sizeof *topology + units * sizeof *topology->cpus);
    }
    if (topology) {
        cpu_mask_of_process(&topology->allowed);
        if (hwloc_topology_is_thissystem(machine))
            allow_only(machine, &topology->allowed);
        list_cpus(machine, topology);
        describe_machine(machine, topology);
        if (hwloc_topology_is_thissystem(machine))
            topology->quota = cgroup_cpu_quota("");
    }
    hwloc_topology_destroy(machine);
    if (topology && topology->xml && topology->cpu_count)
        return topology;
    if (!xml)
        message("hwloc cannot read this machine's topology");
    topology_destroy(topology);
    return NULL;
}

void topology_destroy(struct topology *topology)
{
    if (topology)
        free(topology->xml);
    free(topology);
}

static unsigned preference(const struct cpu *cpu)
{
    return (cpu->sibling ? CORE_KIND_COUNT : 0) + cpu->kind;
}

/* How many CPUs are picked before the one at `index`. */
static unsigned place_in_line(const struct topology *topology, unsigned index, unsigned start)
{
    unsigned place = 0, total = topology->cpu_count;
    unsigned own = preference(&topology->cpus[index]), distance = (index + total - start) % total;
    for (unsigned step = 0; step < total; step++) {
        unsigned other = preference(&topology->cpus[(start + step) % total]);
        place += other < own || (other == own && step < distance);
    }
    return place;
}

void topology_pick_cores(const struct topology *topology, unsigned count, int near_cpu,
                         struct core_list *list)
{
    unsigned total = topology->cpu_count, start = 0;
    if (!count)
        count = (unsigned)min_u64(min_u64(total, MAX_WORKERS),
                                  topology->quota ? topology->quota : total);
    for (unsigned i = 0; i < total; i++)
        if (topology->cpus[i].number == near_cpu)
            start = i;

    list->count = 0;
    if (count > total) {
        while (list->count < count)
            list->cores[list->count++] = (struct core){CORE_UNIFORM, -1, 1};
        return;
    }
    for (enum core_kind kind = 0; kind < CORE_KIND_COUNT; kind++)
        for (unsigned i = 0; i < total; i++)
            if (topology->cpus[i].kind == kind &&
                (count == total || place_in_line(topology, i, start) < count))
                list->cores[list->count++] = (struct core){kind, topology->cpus[i].number, 1};
}
