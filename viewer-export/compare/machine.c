#include "viewer-export/compare/machine.h"

#include "runtime/schedule/topology_file.h"
#include "support/files.h"
#include "viewer-export/format/json.h"
#include "viewer-export/format/text.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* hwloc tells why it rejects XML only on stderr. `complaints` gets that, for the caller to free. */
static struct topology *load_with_complaints(const char *xml, char **complaints)
{
    int log = memfd_create("hwloc", MFD_CLOEXEC), original = dup(STDERR_FILENO);
    g_setenv("HWLOC_XML_VERBOSE", "1", FALSE);
    bool diverted = log >= 0 && original >= 0 && dup2(log, STDERR_FILENO) >= 0;
    struct topology *topology = topology_load(xml);
    if (diverted) {
        dup2(original, STDERR_FILENO);
        lseek(log, 0, SEEK_SET);
        *complaints = read_all(log, NULL);
    }
    close(log);
    close(original);
    return topology;
}

static char *explain_rejection(const char *xml, const char *complaints)
{
    g_autoptr(GError) syntax = NULL;
    g_autoptr(GMarkupParseContext) parser =
        g_markup_parse_context_new(&(const GMarkupParser){0}, 0, NULL, NULL);
    if (!g_markup_parse_context_parse(parser, xml, -1, &syntax))
        return g_strdup_printf("its XML is malformed; counting from <topology>: %s",
                               syntax->message);
    /* Keeps the first line. Drops the name of our own file, full stops, and a remark on the DTD,
     * which we took away. */
    g_autoptr(GRegex) noise =
        g_regex_new("^.*without DTD$|^[0-9]+: |\\.$", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autofree char *rest =
        g_regex_replace(noise, complaints ? complaints : "", -1, 0, "", 0, NULL);
    g_autofree char *words = g_strescape(g_strdelimit(g_strchug(rest), "\n", '\0'), "\"");
    if (words[0])
        return g_strdup_printf("hwloc says: %s", words);
    return g_strdup("it has no usable CPU, or an element that this hwloc does not know");
}

static struct topology *load_file(const char *path, GError **error)
{
    const char *cause = NULL;
    g_autofree char *xml = topology_file_read(path, &cause);
    g_autofree char *complaints = NULL;
    struct topology *topology = xml ? load_with_complaints(xml, &complaints) : NULL;
    if (topology)
        return topology;
    g_autofree char *explanation = xml ? explain_rejection(xml, complaints) : g_strdup(cause);
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                "%s is not a topology: %s. Make one with 'lstopo FILE.xml', adding "
                "'--export-xml-flags v2' from hwloc 3 on",
                path, explanation);
    return NULL;
}

struct topology *machine_load(const char *path, GError **error)
{
    if (path)
        return load_file(path, error);
    struct topology *topology = topology_load(NULL);
    if (!topology)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "there are no CPUs to show");
    return topology;
}

static gint compare_numbers(gconstpointer left, gconstpointer right)
{
    return *(const int *)left - *(const int *)right;
}

/* Such as "0-7,16". The caller frees it. */
static char *format_ranges(GArray *numbers)
{
    g_array_sort(numbers, compare_numbers);
    const int *number = &g_array_index(numbers, int, 0);
    GString *text = g_string_new("");
    for (guint first = 0, last; first < numbers->len; first = last + 1) {
        for (last = first; last + 1 < numbers->len && number[last + 1] <= number[last] + 1;)
            last++;
        g_string_append_printf(text, "%s%d", first ? "," : "", number[first]);
        if (number[last] > number[first])
            g_string_append_printf(text, "-%d", number[last]);
    }
    return g_string_free(text, FALSE);
}

static struct cell unless_zero(uint64_t value)
{
    return value ? CELL_INTEGER(value) : CELL_NONE;
}

static void add_kind(struct table *table, const struct topology *topology, enum core_kind kind)
{
    g_autoptr(GArray) cpus = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(int));
    struct cpu most = {0};
    unsigned cores = 0;
    for (const struct cpu *cpu = topology->cpus; cpu < topology->cpus + topology->cpu_count;
         cpu++) {
        if (cpu->kind != kind)
            continue;
        g_array_append_val(cpus, cpu->number);
        g_array_append_val(nodes, cpu->numa_node);
        cores += cpu->sibling == 0;
        most.megahertz = MAX(most.megahertz, cpu->megahertz);
        for (size_t level = 0; level < G_N_ELEMENTS(most.cache_bytes); level++)
            most.cache_bytes[level] = MAX(most.cache_bytes[level], cpu->cache_bytes[level]);
    }
    if (!cores)
        return;
    g_autofree char *cpu_list = format_ranges(cpus), *node_list = format_ranges(nodes);
    TABLE_ADD(table, CELL_TEXT(core_kind_name(kind)), CELL_INTEGER(cores), CELL_INTEGER(cpus->len),
              CELL_TEXT(cpu_list), unless_zero(most.megahertz), unless_zero(most.cache_bytes[0]),
              unless_zero(most.cache_bytes[1]), unless_zero(most.cache_bytes[2]),
              CELL_TEXT(node_list));
}

static struct table *tabulate_kinds(const struct topology *topology)
{
    static const struct column columns[] = {
        {"kind", "kind", COLUMN_TEXT},        {"cores", "cores", COLUMN_COUNT},
        {"threads", "threads", COLUMN_COUNT}, {"cpus", "CPUs", COLUMN_TEXT},
        {"megahertz", "MHz", COLUMN_INTEGER}, {"l1_bytes", NULL, COLUMN_BYTES},
        {"l2_bytes", "L2", COLUMN_BYTES},     {"l3_bytes", "L3", COLUMN_BYTES},
        {"numa_nodes", "NUMA", COLUMN_TEXT},  {0},
    };
    g_autofree char *title = g_strdup_printf("Cores of %s (%s)", topology->identity.model,
                                             topology->identity.microarchitecture);
    struct table *table = table_new("kinds", title, columns);
    for (enum core_kind kind = 0; kind < CORE_KIND_COUNT; kind++)
        add_kind(table, topology, kind);
    return table;
}

void machine_print(const struct topology *topology, FILE *out)
{
    struct table *kinds = tabulate_kinds(topology);
    table_print_text(kinds, out);
    fputc('\n', out);
    if (topology->quota && topology->quota < topology->cpu_count)
        fprintf(out, "The cgroup grants the time of %s, so the pool has no more workers.\n",
                units_of(topology->quota, "CPU", "CPUs").text);
    text_print_wrapped(out, "",
                       kinds->row_count > 1
                           ? "This CPU is hybrid. 'clscope compare -- PROGRAM' shows which "
                             "scheduler suits a program."
                           : "These cores are all of one kind. To try the schedulers on slow "
                             "cores, use 'clscope compare --emulate-cores 1,0.4 -- PROGRAM'.");
    table_free(kinds);
}

json_t *machine_to_json(const struct topology *topology)
{
    struct table *kinds = tabulate_kinds(topology);
    json_t *cpus = json_array();
    for (const struct cpu *cpu = topology->cpus; cpu < topology->cpus + topology->cpu_count; cpu++)
        json_array_append_new(cpus, json_pack("{si ss si si}", "cpu", cpu->number, "kind",
                                              core_kind_name(cpu->kind), "core", cpu->core,
                                              "numa_node", cpu->numa_node));
    json_t *machine = json_pack(
        "{so ss sb si so so}", "model", json_from_text(topology->identity.model),
        "microarchitecture", topology->identity.microarchitecture, "hybrid", kinds->row_count > 1,
        "cpu_quota", topology->quota, kinds->key, json_from_table(kinds), "cpus", cpus);
    table_free(kinds);
    return machine;
}
