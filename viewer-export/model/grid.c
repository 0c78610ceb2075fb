#include "support/macros.h"
#include "viewer-export/model/kernel.h"

/* Bounds the work for one slice. More rows than this get no heat map. */
enum { MAX_GROUP_ROWS = 1 << 16 };

struct grid *grid_new(const uint64_t group_count[3])
{
    if (size_product(group_count) < 2 || group_count[0] > UINT32_MAX ||
        group_count[1] > MAX_GROUP_ROWS || group_count[2] > MAX_GROUP_ROWS / group_count[1])
        return NULL;
    unsigned rows = (unsigned)min_u64(group_count[1], GRID_SIDE);
    unsigned columns = (unsigned)min_u64(group_count[0], rows == 1 ? GRID_LENGTH : GRID_SIDE);
    struct grid *grid = g_malloc0(sizeof *grid + sizeof(struct grid_cell) * columns * rows);
    grid->columns = columns;
    grid->rows = rows;
    return grid;
}

void grid_add(struct grid *grid, const uint64_t group_count[3], uint64_t first_group,
              uint64_t groups, uint64_t ns)
{
    uint64_t width = group_count[0], end = min_u64(first_group + groups, size_product(group_count));
    for (uint64_t group = first_group; group < end;) {
        uint64_t x = group % width, y = group / width % group_count[1];
        uint64_t column = x * grid->columns / width, row = y * grid->rows / group_count[1];
        uint64_t next_x = divide_up((column + 1) * width, grid->columns);
        uint64_t taken = min_u64(next_x - x, end - group);
        struct grid_cell *cell = &grid->cells[row * grid->columns + column];
        cell->groups += (float)taken;
        cell->ns += (float)ns * (float)taken / (float)groups;
        group += taken;
    }
}
