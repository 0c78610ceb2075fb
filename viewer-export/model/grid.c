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
        float group_ns = (float)ns / (float)groups;
        cell->groups += (float)taken;
        cell->ns += group_ns * (float)taken;
        if (group_ns * cell->slowest_groups >= cell->slowest_ns) {
            cell->slowest_ns = group_ns * (float)taken;
            cell->slowest_groups = (float)taken;
        }
        group += taken;
    }
}

/* A group that lost its CPU is slow once, and one with more work is slow in every launch. So where
 * there are launches enough, the slowest part is left out. */
double grid_cell_ns(const struct shape *shape, unsigned cell)
{
    struct grid_cell sums = shape->grid->cells[cell];
    if (shape->executions >= 3) {
        sums.ns -= sums.slowest_ns;
        sums.groups -= sums.slowest_groups;
    }
    return sums.groups > 0 && sums.ns > 0 ? sums.ns / sums.groups : 0;
}
