/* Multiplies matrices with CLBlast. The elements are small integers, so every sum is exact. */
#include "examples/session.h"

#include <clblast_c.h>
#include <stdio.h>
#include <stdlib.h>

enum { M = 130, N = 97, K = 75 };

static float *matrix_create(int elements, int modulus)
{
    float *matrix = allocate(elements * sizeof(float));
    for (int i = 0; i < elements; i++)
        matrix[i] = (float)(i * 7 % modulus - 4);
    return matrix;
}

static int count_wrong(const float *a, const float *b, const float *c, const float *result)
{
    int wrong = 0;
    for (int row = 0; row < M; row++)
        for (int column = 0; column < N; column++) {
            float sum = 0;
            for (int k = 0; k < K; k++)
                sum += a[row * K + k] * b[k * N + column];
            wrong += result[row * N + column] != 2 * sum + 3 * c[row * N + column];
        }
    return wrong;
}

int main(void)
{
    float *a = matrix_create(M * K, 11), *b = matrix_create(K * N, 13);
    float *c = matrix_create(M * N, 9), *result = allocate(sizeof(float) * M * N);
    struct session session = session_open(0);
    cl_mem device_a = session_buffer(&session, sizeof(float) * M * K, a);
    cl_mem device_b = session_buffer(&session, sizeof(float) * K * N, b);
    cl_mem device_c = session_buffer(&session, sizeof(float) * M * N, c);

    CHECK(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, M, N, K, 2,
                       device_a, 0, K, device_b, 0, N, 3, device_c, 0, N, &session.queue, NULL));
    session_read(&session, device_c, sizeof(float) * M * N, result);
    int wrong = count_wrong(a, b, c, result);
    puts(wrong ? "wrong" : "right");

    CHECK(CLBlastClearCache());
    CHECK(clReleaseMemObject(device_a));
    CHECK(clReleaseMemObject(device_b));
    CHECK(clReleaseMemObject(device_c));
    session_close(&session);
    free(a);
    free(b);
    free(c);
    free(result);
    return wrong != 0;
}
