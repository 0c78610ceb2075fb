kernel void saxpy(float a, global const float *x, global float *y, int n)
{
    int i = get_global_id(0);
    if (i < n)
        y[i] += a * x[i];
}

kernel void triad(global float4 *a, global const float4 *b, global const float4 *c, float scale)
{
    size_t i = get_global_id(0);
    a[i] = b[i] + scale * c[i];
}

kernel void to_grey(global const uchar4 *pixels, global uchar *grey, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    uchar4 pixel = pixels[y * width + x];
    grey[y * width + x] = (77 * pixel.x + 150 * pixel.y + 29 * pixel.z) >> 8;
}

kernel void swap_bytes(global const ulong *in, global ulong *out)
{
    uint i = get_global_id(0);
    ulong v = in[i];
    v = (v & 0x00ff00ff00ff00ffUL) << 8 | (v >> 8 & 0x00ff00ff00ff00ffUL);
    v = (v & 0x0000ffff0000ffffUL) << 16 | (v >> 16 & 0x0000ffff0000ffffUL);
    out[i] = v << 32 | v >> 32;
}

/* As written for a CPU, with a long stretch for each of a few work-items. */
kernel void add_stretches(global const float *a, global const float *b, global float *sums,
                          int length)
{
    int first = get_global_id(0) * length;
    for (int i = first; i < first + length; i++)
        sums[i] = a[i] + b[i];
}
