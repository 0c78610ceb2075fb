#include "runtime/build/variables.h"

#include "runtime/compiler/protocol/variables.h"

#include <string.h>
#include <sys/mman.h>

static void add_to_word(char *place, uint64_t amount)
{
    uint64_t word;
    memcpy(&word, place, sizeof word);
    word += amount;
    memcpy(place, &word, sizeof word);
}

bool variables_create(struct variables *variables, struct executable *executable)
{
    *variables = (struct variables){0};
    struct bundle binary = {0};
    binary.data = (char *)executable_binary(executable, &binary.size);
    struct record record = bundle_find(&binary, RECORD_VARIABLES);
    if (!record.data)
        return true;
    struct variables_header header;
    memcpy(&header, record.data, sizeof header);
    char *block =
        mmap(NULL, header.block_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED)
        return false;
    *variables = (struct variables){block, header.block_bytes};

    const char *offsets = record.data + sizeof header;
    size_t image_start = sizeof header + header.address_count * sizeof(uint64_t);
    memcpy(block, record.data + image_start, record.size - image_start);
    for (uint64_t i = 0; i < header.address_count; i++) {
        uint64_t offset;
        memcpy(&offset, offsets + i * sizeof offset, sizeof offset);
        add_to_word(block + offset, (uintptr_t)block);
    }
    return true;
}

void variables_destroy(struct variables *variables)
{
    if (variables->block)
        munmap(variables->block, variables->bytes);
}
