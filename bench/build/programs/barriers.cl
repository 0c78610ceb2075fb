/* The mean of each work-group's part of the input. */
kernel void first(global const float *in, global float *out)
{
    local float sums[64];
    int item = get_local_id(0), size = get_local_size(0);
    sums[item] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = size / 2; stride > 0; stride /= 2) {
        if (item < stride)
            sums[item] += sums[item + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = sums[0] / size;
}
