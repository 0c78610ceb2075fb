/* Builds a program and runs the launches that stdin lists, one a line:
 *
 *     NAME  GLOBAL[3]  LOCAL[3]  OFFSET[3]  N M  INPUT_WORDS OUTPUT_WORDS
 *
 * A local size of 0 leaves the choice to the driver. Each kernel takes (in, out, n, m), and then
 * perhaps `out` again, local memory and a struct. The buffers
 * end at a page that may not be touched, and each launch's output is appended to a file. */
#include "examples/session.h"
#include "support/macros.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct fenced_buffer {
    char *mapping;
    size_t mapped_bytes;
    uint32_t *words;
    cl_mem memory;
};

static void require(int condition, const char *what)
{
    if (!condition) {
        perror(what);
        exit(EXIT_FAILURE);
    }
}

static struct fenced_buffer buffer_create(const struct session *session, size_t words,
                                          uint32_t factor)
{
    size_t page = (size_t)getpagesize(), bytes = words * sizeof(uint32_t);
    size_t usable = round_up(bytes, page);
    struct fenced_buffer buffer = {.mapped_bytes = usable + 2 * page};
    buffer.mapping = mmap(NULL, buffer.mapped_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(buffer.mapping != MAP_FAILED, "mmap");
    require(mprotect(buffer.mapping + page, usable, PROT_READ | PROT_WRITE) == 0, "mprotect");
    buffer.words = (uint32_t *)(buffer.mapping + page + usable - bytes);
    for (uint32_t i = 0; i < words; i++) {
        uint32_t mixed = (i + 1) * factor;
        buffer.words[i] = mixed ^ mixed >> 15;
    }
    cl_int status;
    buffer.memory =
        clCreateBuffer(session->context, CL_MEM_USE_HOST_PTR, bytes, buffer.words, &status);
    CHECK(status);
    return buffer;
}

static void buffer_destroy(struct fenced_buffer *buffer)
{
    CHECK(clReleaseMemObject(buffer->memory));
    munmap(buffer->mapping, buffer->mapped_bytes);
}

static void set_further_arguments(cl_kernel kernel, cl_mem output)
{
    struct {
        cl_char tag;
        cl_long large;
        cl_int4 vector;
        cl_int table[40];
    } record = {-3, 1LL << 40, {{1, 2, 3, 4}}, {[7] = 70, [39] = 390}};
    cl_uint count;
    CHECK(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
    if (count > 4)
        SET_ARGUMENT(kernel, 4, output);
    if (count > 5)
        CHECK(clSetKernelArg(kernel, 5, 4096 * sizeof(cl_uint), NULL));
    if (count > 6)
        SET_ARGUMENT(kernel, 6, record);
}

static void run_launch(const struct session *session, cl_program program, char *line, FILE *results)
{
    enum { GLOBAL, LOCAL = 3, OFFSET = 6, N = 9, M, INPUT_WORDS, OUTPUT_WORDS, NUMBERS };
    size_t numbers[NUMBERS];
    cl_kernel kernel = session_kernel(program, strsep(&line, " "));
    for (size_t i = 0; i < NUMBERS; i++)
        numbers[i] = (size_t)strtoll(line, &line, 10);
    struct fenced_buffer input = buffer_create(session, numbers[INPUT_WORDS], 2654435761U);
    struct fenced_buffer output = buffer_create(session, numbers[OUTPUT_WORDS], 0);
    cl_int n = (cl_int)numbers[N], m = (cl_int)numbers[M];
    SET_ARGUMENT(kernel, 0, input.memory);
    SET_ARGUMENT(kernel, 1, output.memory);
    SET_ARGUMENT(kernel, 2, n);
    SET_ARGUMENT(kernel, 3, m);
    set_further_arguments(kernel, output.memory);
    CHECK(clEnqueueNDRangeKernel(session->queue, kernel, 3, &numbers[OFFSET], &numbers[GLOBAL],
                                 numbers[LOCAL] ? &numbers[LOCAL] : NULL, 0, NULL, NULL));
    size_t bytes = numbers[OUTPUT_WORDS] * sizeof(uint32_t);
    session_read(session, output.memory, bytes, output.words);
    require(fwrite(output.words, bytes, 1, results) == 1 && fflush(results) == 0, "write");
    CHECK(clReleaseKernel(kernel));
    buffer_destroy(&input);
    buffer_destroy(&output);
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: run_kernels SOURCE OPTIONS RESULTS < LAUNCHES\n", stderr);
        return EXIT_FAILURE;
    }
    FILE *source = fopen(argv[1], "r");
    require(source != NULL, argv[1]);
    FILE *results = fopen(argv[3], "w");
    require(results != NULL, argv[3]);
    char *text = NULL;
    size_t capacity = 0;
    require(getdelim(&text, &capacity, '\0', source) > 0, argv[1]);

    struct session session = session_open(0);
    cl_program program = session_program(&session, text, argv[2]);
    while (getline(&text, &capacity, stdin) > 0)
        run_launch(&session, program, text, results);
    CHECK(clReleaseProgram(program));
    session_close(&session);
    free(text);
    fclose(source);
    fclose(results);
    return EXIT_SUCCESS;
}
