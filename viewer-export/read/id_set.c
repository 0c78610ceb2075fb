#include "viewer-export/read/id_set.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Each value is the bitmap of this many consecutive ids. */
enum { IDS_IN_A_WORD = 8 * sizeof(size_t) };

static void *key_of(struct described_id id)
{
    uint64_t identity[] = {id.process, id.type, id.id / IDS_IN_A_WORD, id.contents};
    return GSIZE_TO_POINTER(XXH3_64bits(identity, sizeof identity));
}

static size_t bit_of(struct described_id id)
{
    return (size_t)1 << id.id % IDS_IN_A_WORD;
}

GHashTable *id_set_new(void)
{
    return g_hash_table_new(NULL, NULL);
}

bool id_set_contains(GHashTable *set, struct described_id id)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(set, key_of(id))) & bit_of(id);
}

bool id_set_add(GHashTable *set, struct described_id id)
{
    size_t word = GPOINTER_TO_SIZE(g_hash_table_lookup(set, key_of(id)));
    g_hash_table_insert(set, key_of(id), GSIZE_TO_POINTER(word | bit_of(id)));
    return !(word & bit_of(id));
}
