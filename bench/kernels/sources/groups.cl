kernel void reduce(global const float *in, global float *sums, local float *partial, uint n)
{
    uint lid = get_local_id(0), i = get_global_id(0);
    partial[lid] = i < n ? in[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint s = get_local_size(0) / 2; s > 0; s >>= 1) {
        if (lid < s)
            partial[lid] += partial[lid + s];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lid == 0)
        sums[get_group_id(0)] = partial[0];
}

kernel void dot_product(global const float *a, global const float *b, global float *sums, int n)
{
    local float partial[128];
    int lid = get_local_id(0);
    float sum = 0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        sum += a[i] * b[i];
    partial[lid] = sum;
    for (int s = 64; s > 0; s /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < s)
            partial[lid] += partial[lid + s];
    }
    if (lid == 0)
        sums[get_group_id(0)] = partial[0];
}

kernel void scan(global const uint *in, global uint *out)
{
    local uint sums[256];
    int lid = get_local_id(0);
    sums[lid] = in[get_global_id(0)];
    for (int distance = 1; distance < get_local_size(0); distance *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint earlier = lid >= distance ? sums[lid - distance] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[lid] += earlier;
    }
    out[get_global_id(0)] = sums[lid];
}

kernel void scan_tree(global const uint *in, global uint *out, local uint *sums)
{
    int lid = get_local_id(0), i = get_global_id(0), n = 2 * get_local_size(0), offset = 1;
    sums[2 * lid] = in[2 * i];
    sums[2 * lid + 1] = in[2 * i + 1];
    for (int d = n >> 1; d > 0; d >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < d)
            sums[offset * (2 * lid + 2) - 1] += sums[offset * (2 * lid + 1) - 1];
        offset *= 2;
    }
    if (lid == 0)
        sums[n - 1] = 0;
    for (int d = 1; d < n; d *= 2) {
        offset >>= 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < d) {
            int left = offset * (2 * lid + 1) - 1, right = offset * (2 * lid + 2) - 1;
            uint moved = sums[left];
            sums[left] = sums[right];
            sums[right] += moved;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[2 * i] = sums[2 * lid];
    out[2 * i + 1] = sums[2 * lid + 1];
}

kernel void histogram(global const uchar *in, global uint *bins, uint n)
{
    local uint counts[256];
    uint lid = get_local_id(0);
    counts[lid] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&counts[in[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&bins[lid], counts[lid]);
}

kernel void histogram_global(global const uint *in, global uint *bins)
{
    atomic_inc(&bins[in[get_global_id(0)]]);
}

kernel void sort_groups(global uint *keys, local uint *shared)
{
    int lid = get_local_id(0);
    shared[lid] = keys[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int size = 2; size <= get_local_size(0); size <<= 1) {
        for (int distance = size >> 1; distance > 0; distance >>= 1) {
            int partner = lid ^ distance;
            if (partner > lid) {
                uint mine = shared[lid], theirs = shared[partner];
                if ((mine > theirs) == ((lid & size) == 0)) {
                    shared[lid] = theirs;
                    shared[partner] = mine;
                }
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
    keys[get_global_id(0)] = shared[lid];
}

kernel void sort_pass(global uint *keys, uint distance, uint size)
{
    uint i = get_global_id(0), partner = i ^ distance;
    if (partner > i) {
        uint mine = keys[i], theirs = keys[partner];
        bool rising = (i & size) == 0;
        keys[i] = rising ? min(mine, theirs) : max(mine, theirs);
        keys[partner] = rising ? max(mine, theirs) : min(mine, theirs);
    }
}
