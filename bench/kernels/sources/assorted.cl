/* Assorted kernels from simulation, search, statistics and graphics. */

kernel void update_rank(global const float *a, global float *c, float alpha, int n, int m)
{
    int j = get_global_id(0), i = get_global_id(1);
    if (i < n && j < n) {
        c[i * n + j] *= 0.5f;
        for (int k = 0; k < m; k++)
            c[i * n + j] += alpha * a[i * m + k] * a[j * m + k];
    }
}

kernel void life(global const uchar *cells, global uchar *next, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1), around = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            if (dx || dy)
                around += cells[(y + dy + height) % height * width + (x + dx + width) % width] & 1;
    next[y * width + x] = around == 3 || (around == 2 && cells[y * width + x] & 1);
}

kernel void butterflies(global const float2 *in, global float2 *out, int span)
{
    int i = get_global_id(0), half_size = get_global_size(0), k = i & (span - 1);
    float2 a = in[i], b = in[i + half_size];
    float angle = -M_PI_F * k / span, c = cos(angle), s = sin(angle);
    b = (float2)(b.x * c - b.y * s, b.x * s + b.y * c);
    int j = (i << 1) - k;
    out[j] = a + b;
    out[j + span] = a - b;
}

kernel void estimate_pi(global uint *hits, int throws)
{
    uint id = get_group_id(0) * get_local_size(0) + get_local_id(0), inside = 0;
    ulong state = id * 0x9e3779b97f4a7c15UL + 1;
    for (int i = 0; i < throws; i++) {
        state = state * 6364136223846793005UL + 1442695040888963407UL;
        int x = state >> 49, y = state >> 33 & 0x7fff;
        if (x * x + y * y < 1 << 30)
            inside++;
    }
    hits[id] = inside;
}

typedef struct {
    float x, y, z, vx, vy, vz;
} particle;

kernel void move_particles(global particle *particles, float step)
{
    global particle *p = &particles[get_global_id(0)];
    p->vy -= 9.8f * step;
    p->x += p->vx * step;
    p->y += p->vy * step;
    p->z += p->vz * step;
    if (p->y < 0) {
        p->y = -p->y;
        p->vy *= -0.9f;
    }
}

kernel void search(global const uint *sorted, global const uint *keys, global uint *places, uint n)
{
    uint key = keys[get_global_id(0)], low = 0, high = n;
    while (low < high) {
        uint middle = (low + high) / 2;
        if (sorted[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    places[get_global_id(0)] = low;
}

kernel void soften_rows(global const float *in, global float *out, local float *partial,
                        int columns)
{
    int lid = get_local_id(0), size = get_local_size(0);
    in += get_group_id(0) * columns;
    out += get_group_id(0) * columns;
    float sum = 0;
    for (int i = lid; i < columns; i += size)
        sum += exp(in[i]);
    partial[lid] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = 1; s < size; s *= 2) {
        if (lid % (2 * s) == 0)
            partial[lid] += partial[lid + s];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = lid; i < columns; i += size)
        out[i] = exp(in[i]) / partial[0];
}

kernel void median(global const float *in, global float *out, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1), count = 0;
    float window[9];
    for (int row = y - 1; row <= y + 1; row++)
        for (int column = x - 1; column <= x + 1; column++)
            window[count++] = row >= 0 && row < height && column >= 0 && column < width
                                  ? in[row * width + column]
                                  : 0;
    for (int i = 1; i < 9; i++) {
        float moved = window[i];
        int j = i;
        for (; j > 0 && window[j - 1] > moved; j--)
            window[j] = window[j - 1];
        window[j] = moved;
    }
    out[y * width + x] = window[4];
}

kernel void trace_spheres(constant float4 *spheres, global float *shades, int count, int side)
{
    int i = get_global_id(0);
    float3 ray = normalize((float3)(i % side, i / side, side));
    float nearest = INFINITY, shade = 0;
    for (int s = 0; s < count; s++) {
        float3 centre = spheres[s].xyz + (float3)(0, 0, 1);
        float radius = 0.1f * spheres[s].w, along = dot(ray, centre);
        float inside = radius * radius - dot(centre, centre) + along * along;
        if (inside > 0 && along - sqrt(inside) < nearest) {
            nearest = along - sqrt(inside);
            shade = fabs(dot(normalize(ray * nearest - centre), ray));
        }
    }
    shades[i] = shade;
}

kernel void diffuse_tiled(global const float *in, global float *out, int width, int height)
{
    local float tile[18][18];
    int lx = get_local_id(0), ly = get_local_id(1);
    int left = get_group_id(0) * 16 - 1, top = get_group_id(1) * 16 - 1;
    for (int i = ly * 16 + lx; i < 18 * 18; i += 256)
        tile[i / 18][i % 18] =
            in[clamp(top + i / 18, 0, height - 1) * width + clamp(left + i % 18, 0, width - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(1) * width + get_global_id(0)] =
        0.2f * (tile[ly + 1][lx + 1] + tile[ly][lx + 1] + tile[ly + 2][lx + 1] + tile[ly + 1][lx] +
                tile[ly + 1][lx + 2]);
}

kernel void relax_paths(global uint *distances, int via, int n)
{
    int to = get_global_id(0), from = get_global_id(1);
    uint through = distances[from * n + via] + distances[via * n + to];
    if (through < distances[from * n + to])
        distances[from * n + to] = through;
}

kernel void checksum(global const uchar *data, global const uint *table, global uint *sums,
                     int length)
{
    global const uchar *message = data + get_global_id(0) * length;
    uint sum = ~0U;
    for (int i = 0; i < length; i++)
        sum = table[(sum ^ message[i]) & 255] ^ sum >> 8;
    sums[get_global_id(0)] = ~sum;
}
