/* A program of many kernels, of which one is launched. */
#define SMOOTH(name, radius)                                     \
    kernel void name(global const float *in, global float *out)  \
    {                                                            \
        int i = get_global_id(0), last = get_global_size(0) - 1; \
        float sum = 0;                                           \
        for (int offset = -radius; offset <= radius; offset++)   \
            sum += in[clamp(i + offset, 0, last)];               \
        out[i] = sum / (2 * radius + 1);                         \
    }

#define SCAN(name, type)                                          \
    kernel void name(global type *data, local type *sums)         \
    {                                                             \
        int item = get_local_id(0);                               \
        sums[item] = data[get_global_id(0)];                      \
        for (int step = 1; step < get_local_size(0); step *= 2) { \
            barrier(CLK_LOCAL_MEM_FENCE);                         \
            type earlier = item >= step ? sums[item - step] : 0;  \
            barrier(CLK_LOCAL_MEM_FENCE);                         \
            sums[item] += earlier;                                \
        }                                                         \
        data[get_global_id(0)] = sums[item];                      \
    }

#define PRODUCT(name, type)                                                                \
    kernel void name(global const type *a, global const type *b, global type *c, int size) \
    {                                                                                      \
        int column = get_global_id(0), row = get_global_id(1);                             \
        type sum = 0;                                                                      \
        for (int k = 0; k < size; k++)                                                     \
            sum += a[row * size + k] * b[k * size + column];                               \
        c[row * size + column] = sum;                                                      \
    }

#define FOR_TYPE(type) SCAN(scan_##type, type) PRODUCT(product_##type, type)

// clang-format off
SMOOTH(first, 2) SMOOTH(smooth_3, 3) SMOOTH(smooth_8, 8) SMOOTH(smooth_30, 30)
FOR_TYPE(int) FOR_TYPE(uint) FOR_TYPE(long) FOR_TYPE(short)
FOR_TYPE(float) FOR_TYPE(double) FOR_TYPE(float2) FOR_TYPE(float4)
