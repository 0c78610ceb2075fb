#include "runtime/schedule/identity.h"

#include "support/macros.h"

#include <hwloc.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum vendor { INTEL, AMD, ARM, UNKNOWN };

static const struct {
    const char *name;
    uint32_t id;
} vendors[] = {
    [INTEL] = {"GenuineIntel", 0x8086},
    [AMD] = {"AuthenticAMD", 0x1022},
    [ARM] = {"ARM", 0x13b5},
    [UNKNOWN] = {"Unknown", 0},
};

/* x86 has a family and a model, and Arm an implementer and a part. The first match counts. */
// clang-format off
static const struct {
    enum vendor vendor;
    unsigned family, first_model, last_model;
    const char *name;
} designs[] = {
    {INTEL, 6, 0x1a, 0x1a, "nehalem"},        {INTEL, 6, 0x1e, 0x1f, "nehalem"},
    {INTEL, 6, 0x25, 0x25, "westmere"},       {INTEL, 6, 0x2c, 0x2c, "westmere"},
    {INTEL, 6, 0x2a, 0x2d, "sandybridge"},    {INTEL, 6, 0x3a, 0x3a, "ivybridge"},
    {INTEL, 6, 0x3e, 0x3e, "ivybridge"},      {INTEL, 6, 0x3d, 0x3d, "broadwell"},
    {INTEL, 6, 0x3c, 0x46, "haswell"},        {INTEL, 6, 0x47, 0x47, "broadwell"},
    {INTEL, 6, 0x4f, 0x4f, "broadwell"},      {INTEL, 6, 0x56, 0x56, "broadwell"},
    {INTEL, 6, 0x4e, 0x4e, "skylake"},        {INTEL, 6, 0x5e, 0x5e, "skylake"},
    {INTEL, 6, 0x8e, 0x8e, "skylake"},        {INTEL, 6, 0x9e, 0x9e, "skylake"},
    {INTEL, 6, 0xa5, 0xa6, "skylake"},        {INTEL, 6, 0x55, 0x55, "skylake-avx512"},
    {INTEL, 6, 0x6a, 0x6c, "icelake-server"}, {INTEL, 6, 0x7d, 0x7e, "icelake-client"},
    {INTEL, 6, 0x8a, 0x8a, "lakefield"},      {INTEL, 6, 0x8c, 0x8d, "tigerlake"},
    {INTEL, 6, 0x8f, 0x8f, "sapphirerapids"}, {INTEL, 6, 0x97, 0x9a, "alderlake"},
    {INTEL, 6, 0xa7, 0xa7, "rocketlake"},     {INTEL, 6, 0xaa, 0xac, "meteorlake"},
    {INTEL, 6, 0xad, 0xae, "graniterapids"},  {INTEL, 6, 0xaf, 0xaf, "sierraforest"},
    {INTEL, 6, 0xb5, 0xb5, "arrowlake"},      {INTEL, 6, 0xb7, 0xba, "raptorlake"},
    {INTEL, 6, 0xbd, 0xbd, "lunarlake"},      {INTEL, 6, 0xbe, 0xbe, "gracemont"},
    {INTEL, 6, 0xbf, 0xbf, "raptorlake"},     {INTEL, 6, 0xc5, 0xc6, "arrowlake"},
    {INTEL, 6, 0xcc, 0xcc, "pantherlake"},    {INTEL, 6, 0xcf, 0xcf, "emeraldrapids"},
    {AMD, 0x17, 0x00, 0x2f, "znver1"},        {AMD, 0x17, 0x30, 0xff, "znver2"},
    {AMD, 0x19, 0x10, 0x1f, "znver4"},        {AMD, 0x19, 0x00, 0x5f, "znver3"},
    {AMD, 0x19, 0x60, 0xaf, "znver4"},        {AMD, 0x1a, 0x00, 0x4f, "znver5"},
    {AMD, 0x1a, 0x60, 0x7f, "znver5"},
    {ARM, 0x41, 0xd03, 0xd03, "cortex-a53"},  {ARM, 0x41, 0xd05, 0xd05, "cortex-a55"},
    {ARM, 0x41, 0xd08, 0xd08, "cortex-a72"},  {ARM, 0x41, 0xd0b, 0xd0b, "cortex-a76"},
    {ARM, 0x41, 0xd0c, 0xd0c, "neoverse-n1"}, {ARM, 0x41, 0xd40, 0xd40, "neoverse-v1"},
    {ARM, 0x41, 0xd41, 0xd42, "cortex-a78"},  {ARM, 0x41, 0xd49, 0xd49, "neoverse-n2"},
    {ARM, 0x41, 0xd4f, 0xd4f, "neoverse-v2"}, {ARM, 0x41, 0xd85, 0xd85, "cortex-x925"},
    {ARM, 0x41, 0xd87, 0xd87, "cortex-a725"},
};
// clang-format on

static const char *info(hwloc_topology_t machine, const char *name)
{
    hwloc_obj_t package = hwloc_get_obj_by_type(machine, HWLOC_OBJ_PACKAGE, 0);
    const char *value = hwloc_obj_get_info_by_name(hwloc_get_root_obj(machine), name);
    if (!value && package)
        value = hwloc_obj_get_info_by_name(package, name);
    return value ? value : "";
}

static enum vendor find_vendor(hwloc_topology_t machine)
{
    if (info(machine, "CPUImplementer")[0])
        return ARM;
    enum vendor vendor = INTEL;
    while (vendor < UNKNOWN && strcmp(info(machine, "CPUVendor"), vendors[vendor].name) != 0)
        vendor++;
    return vendor;
}

void identify_processor(hwloc_topology_t machine, struct identity *identity)
{
    enum vendor vendor = find_vendor(machine);
    bool arm = vendor == ARM;
    unsigned long family =
        strtoul(info(machine, arm ? "CPUImplementer" : "CPUFamilyNumber"), NULL, 0);
    unsigned long model = strtoul(info(machine, arm ? "CPUPart" : "CPUModelNumber"), NULL, 0);
    *identity = (struct identity){vendors[vendor].name, vendors[vendor].id, "generic", ""};
    for (size_t i = 0; i < ARRAY_LENGTH(designs); i++) {
        if (designs[i].vendor == vendor && designs[i].family == family &&
            model >= designs[i].first_model && model <= designs[i].last_model) {
            identity->microarchitecture = designs[i].name;
            break;
        }
    }
    const char *name = info(machine, "CPUModel");
    snprintf(identity->model, sizeof identity->model, "%s", name[0] ? name : "unnamed processor");
    for (size_t length = strlen(identity->model); length && identity->model[length - 1] == ' ';)
        identity->model[--length] = '\0';
}
