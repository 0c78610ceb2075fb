#include "runtime/devices/processor.h"

#include "runtime/devices/driver.h"
#include "runtime/schedule/cgroup.h"
#include "support/files.h"
#include "support/macros.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct topology *topology;
static struct processor processor;

static void load_topology(void)
{
    topology = topology_load(NULL);
}

const struct topology *processor_topology(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_topology);
    return topology;
}

/* Virtual machines have no cpufreq, which is where hwloc looks. */
static uint32_t megahertz_in_cpuinfo(void)
{
    char *text = read_file("/proc/cpuinfo", NULL);
    const char *line = text ? strstr(text, "cpu MHz") : NULL;
    const char *colon = line ? strchr(line, ':') : NULL;
    uint32_t megahertz = colon ? (uint32_t)strtoul(colon + 1, NULL, 10) : 0;
    free(text);
    return megahertz;
}

static void describe(void)
{
    processor.vendor = "Unknown";
    processor.cache_line_bytes = CACHE_LINE;
    if (processor_topology()) {
        processor.vendor = topology->identity.vendor;
        processor.vendor_id = topology->identity.vendor_id;
        processor.cache_line_bytes = topology->cache_line_bytes;
        for (const struct cpu *cpu = topology->cpus; cpu < topology->cpus + topology->cpu_count;
             cpu++) {
            processor.megahertz = (uint32_t)max_u64(processor.megahertz, cpu->megahertz);
            for (size_t level = 0; level < ARRAY_LENGTH(cpu->cache_bytes); level++)
                processor.cache_bytes = max_u64(processor.cache_bytes, cpu->cache_bytes[level]);
        }
    }
    if (!processor.megahertz)
        processor.megahertz = megahertz_in_cpuinfo();
    uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t limit = cgroup_memory_limit("");
    processor.memory_bytes = limit ? min_u64(memory, limit) : memory;
}

const struct processor *processor_describe(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, describe);
    return &processor;
}
