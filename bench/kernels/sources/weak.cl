/* Kinds of kernel on which the runtime does worst. */

kernel void sum_few(global const float *in, global float *sums, int length)
{
    global const float *own = in + get_global_id(0) * length;
    float sum = 0;
    for (int i = 0; i < length; i++)
        sum += own[i];
    sums[get_global_id(0)] = sum;
}

kernel void look_up(global const uchar *in, global const uchar *table, global uchar *out)
{
    size_t i = get_global_id(0);
    out[i] = table[in[i]];
}

kernel void keep_largest(global const uint *places, global const uint *values, global uint *largest)
{
    size_t i = get_global_id(0);
    atomic_max(&largest[places[i]], values[i]);
}
