/* Kernels on sub-groups, work-group collectives and halves. */
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef half short_real;
#define LOAD(array, index) (array)[index]
#define STORE(array, index, value) ((array)[index] = (value))
#else
/* For PoCL, which can only load and store halves. */
typedef float short_real;
#define LOAD(array, index) vload_half(index, array)
#define STORE(array, index, value) vstore_half(value, index, array)
#endif

#define SUB_GROUPS_OF(size) __attribute__((intel_reqd_sub_group_size(size)))

/* A sub-group for each row. A block of 32 weights has four words and one scale. */
SUB_GROUPS_OF(16)
kernel void multiply_quantised(global const uint *weights, global const half *scales,
                               global const float *x, global float *y, int columns)
{
    int row = get_global_id(1), words = columns / 8;
    float sum = 0;
    for (int i = get_sub_group_local_id(); i < words; i += get_sub_group_size()) {
        uint word = weights[row * words + i];
        float8 part = vload8(i, x);
        float low = part.s0 * (word & 15) + part.s1 * (word >> 4 & 15) +
                    part.s2 * (word >> 8 & 15) + part.s3 * (word >> 12 & 15);
        float high = part.s4 * (word >> 16 & 15) + part.s5 * (word >> 20 & 15) +
                     part.s6 * (word >> 24 & 15) + part.s7 * (word >> 28);
        sum += (low + high) * LOAD(scales, (row * words + i) / 4);
    }
    sum = sub_group_reduce_add(sum);
    if (get_sub_group_local_id() == 0)
        y[row] = sum;
}

/* A sub-group computes 8 rows of 16 columns, and shares its part of `a` through registers. */
SUB_GROUPS_OF(16)
kernel void multiply_by_broadcasts(global const float *a, global const float *b, global float *c,
                                   int size)
{
    int column = get_global_id(0), top = get_global_id(1) * 8, lane = get_sub_group_local_id();
    float sums[8] = {0};
    for (int k = 0; k < size; k += 16) {
        float own[8];
#pragma unroll
        for (int r = 0; r < 8; r++)
            own[r] = a[(top + r) * size + k + lane];
#pragma unroll
        for (int j = 0; j < 16; j++) {
            float factor = b[(k + j) * size + column];
#pragma unroll
            for (int r = 0; r < 8; r++)
                sums[r] = mad(sub_group_broadcast(own[r], j), factor, sums[r]);
        }
    }
#pragma unroll
    for (int r = 0; r < 8; r++)
        c[(top + r) * size + column] = sums[r];
}

/* A sub-group for each row. */
SUB_GROUPS_OF(32)
kernel void normalise_rows(global const half *in, global const half *gain, global const half *bias,
                           global half *out, int length)
{
    int first = (get_group_id(0) * get_num_sub_groups() + get_sub_group_id()) * length;
    int lane = get_sub_group_local_id(), step = get_sub_group_size();
    float sum = 0, squares = 0;
    for (int i = lane; i < length; i += step) {
        float value = LOAD(in, first + i);
        sum += value;
        squares += value * value;
    }
    float mean = sub_group_reduce_add(sum) / length;
    float scale = rsqrt(sub_group_reduce_add(squares) / length - mean * mean + 1e-5f);
    for (int i = lane; i < length; i += step) {
        short_real normal = (LOAD(in, first + i) - mean) * scale;
        STORE(out, first + i, normal * LOAD(gain, i) + LOAD(bias, i));
    }
}

kernel void soften_by_groups(global const float *in, global float *out, int length)
{
    in += get_group_id(0) * length;
    out += get_group_id(0) * length;
    int first = get_local_id(0), step = get_local_size(0);
    float largest = -INFINITY, sum = 0;
    for (int i = first; i < length; i += step)
        largest = fmax(largest, in[i]);
    largest = work_group_reduce_max(largest);
    for (int i = first; i < length; i += step)
        sum += out[i] = exp(in[i] - largest);
    float scale = length / work_group_reduce_add(sum);
    for (int i = first; i < length; i += step)
        out[i] *= scale;
}

/* Each group moves the quarter of its words that pass a test to the front of its stretch. */
kernel void compact(global const uint *in, global uint *out, global uint *counts)
{
    uint word = in[get_global_id(0)], passes = word % 4 == 0;
    uint place = work_group_scan_exclusive_add(passes);
    if (passes)
        out[get_group_id(0) * get_local_size(0) + place] = word;
    if (get_local_id(0) == get_local_size(0) - 1)
        counts[get_group_id(0)] = place + passes;
}

/* A bitonic network sorts each sub-group's words. */
SUB_GROUPS_OF(32)
kernel void sort_by_shuffles(global const uint *in, global uint *out)
{
    uint word = in[get_global_id(0)], lane = get_sub_group_local_id();
    for (uint run = 2; run <= get_max_sub_group_size(); run *= 2) {
        for (uint distance = run / 2; distance > 0; distance /= 2) {
            uint other = sub_group_shuffle_xor(word, distance);
            bool keeps_less = ((lane & run) == 0) == ((lane & distance) == 0);
            word = keeps_less ? min(word, other) : max(word, other);
        }
    }
    out[get_global_id(0)] = word;
}
