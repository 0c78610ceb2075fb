/* Times kernels that are written as for a GPU, on our runtime and its peers. Every driver's results
 * are checked against those of the `basic` driver, which does not vectorise.
 *
 *     kernels [ROUNDS [PART OF A NAME...]]
 *
 * A source's name picks its kernels. Those of `weak` and `collectives` run only when asked for. */
#include "bench/kernels/cases.h"
#include "bench/peers/peers.h"
#include "examples/session.h"
#include "support/macros.h"

#include <CL/cl_half.h>
#include <err.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SAMPLES = 1021, FEWEST_RUNS = 3, MOST_RUNS = 200 };
static const double seconds_for_each = 0.04;

struct chosen_case {
    const struct kernel_case *launch;
    double expected[MAX_ARGUMENTS][SAMPLES];
};

/* Shared with the process that finds the expected results. */
static struct chosen_case *chosen;
static size_t chosen_count;

struct prepared {
    const struct session *session;
    const struct kernel_case *launch;
    cl_kernel kernel;
    cl_mem buffers[MAX_ARGUMENTS];
};

static size_t bytes_of(const struct argument *argument)
{
    size_t count = argument->count * (argument->kind == ARGUMENT_IMAGE ? argument->count : 1);
    return count * (argument->kind == ARGUMENT_DOUBLES  ? sizeof(double)
                    : argument->kind == ARGUMENT_HALVES ? sizeof(cl_half)
                                                        : sizeof(float));
}

static void *random_contents(const struct argument *argument, uint64_t state)
{
    void *contents = allocate(bytes_of(argument));
    uint32_t *words = contents, limit = (uint32_t)argument->value;
    size_t count = argument->kind == ARGUMENT_DOUBLES ? argument->count : bytes_of(argument) / 4;
    for (size_t i = 0; i < count; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        uint32_t bits = (uint32_t)(state >> 32);
        if (argument->kind == ARGUMENT_FLOATS)
            ((float *)contents)[i] = (float)bits * 0x1p-32F;
        else if (argument->kind == ARGUMENT_DOUBLES)
            ((double *)contents)[i] = bits * 0x1p-32;
        else if (argument->kind == ARGUMENT_HALVES)
            words[i] = 0x30003000 | (bits & 0x0fff0fff);
        else if (argument->kind == ARGUMENT_OFFSETS)
            words[i] = i ? words[i - 1] + limit / 2 + bits % (limit + 1) : 0;
        else
            words[i] = limit ? bits % limit : bits;
    }
    return contents;
}

static cl_mem create_memory(const struct session *session, const struct argument *argument,
                            uint64_t seed)
{
    void *contents = random_contents(argument, seed);
    cl_mem memory;
    if (argument->kind == ARGUMENT_IMAGE) {
        cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D,
                               .image_width = argument->count,
                               .image_height = argument->count};
        cl_int status;
        memory =
            clCreateImage(session->context, CL_MEM_COPY_HOST_PTR,
                          &(cl_image_format){CL_RGBA, CL_UNORM_INT8}, &shape, contents, &status);
        CHECK(status);
    } else {
        memory = session_buffer(session, bytes_of(argument), contents);
    }
    free(contents);
    return memory;
}

static void set_arguments(struct prepared *prepared)
{
    for (cl_uint i = 0; i < MAX_ARGUMENTS && prepared->launch->arguments[i].kind; i++) {
        const struct argument *argument = &prepared->launch->arguments[i];
        cl_int integer = (cl_int)argument->value;
        cl_float real = (cl_float)argument->value;
        if (argument->kind == ARGUMENT_INT) {
            SET_ARGUMENT(prepared->kernel, i, integer);
        } else if (argument->kind == ARGUMENT_FLOAT) {
            SET_ARGUMENT(prepared->kernel, i, real);
        } else if (argument->kind == ARGUMENT_LOCAL) {
            CHECK(clSetKernelArg(prepared->kernel, i, argument->count, NULL));
        } else {
            prepared->buffers[i] = create_memory(prepared->session, argument, i + 1);
            SET_ARGUMENT(prepared->kernel, i, prepared->buffers[i]);
        }
    }
}

static double time_launch(const struct prepared *prepared)
{
    const struct kernel_case *launch = prepared->launch;
    cl_uint dimensions = launch->global[2] ? 3 : launch->global[1] ? 2 : 1;
    double start = seconds_now();
    CHECK(clEnqueueNDRangeKernel(prepared->session->queue, prepared->kernel, dimensions, NULL,
                                 launch->global, launch->local[0] ? launch->local : NULL, 0, NULL,
                                 NULL));
    CHECK(clFinish(prepared->session->queue));
    return seconds_now() - start;
}

static void sample_result(const struct prepared *prepared, size_t index, double *samples)
{
    const struct argument *argument = &prepared->launch->arguments[index];
    void *contents = allocate(bytes_of(argument));
    session_read(prepared->session, prepared->buffers[index], bytes_of(argument), contents);
    for (size_t i = 0; i < SAMPLES; i++) {
        size_t at = i * (argument->count - 1) / (SAMPLES - 1);
        samples[i] = argument->kind == ARGUMENT_FLOATS    ? (double)((float *)contents)[at]
                     : argument->kind == ARGUMENT_DOUBLES ? ((double *)contents)[at]
                     : argument->kind == ARGUMENT_HALVES
                         ? (double)cl_half_to_float(((cl_half *)contents)[at])
                         : (double)((uint32_t *)contents)[at];
    }
    free(contents);
}

/* Drivers round differently, which moves a few integer results that come from real numbers too. */
static void check_result(const struct prepared *prepared, size_t index, const double *expected)
{
    double samples[SAMPLES];
    sample_result(prepared, index, samples);
    int kind = prepared->launch->arguments[index].kind;
    double tolerance = kind == ARGUMENT_WORDS ? 0 : kind == ARGUMENT_HALVES ? 4e-3 : 1e-3;
    size_t wrong = 0;
    for (size_t i = 0; i < SAMPLES; i++)
        wrong += !(fabs(samples[i] - expected[i]) <= tolerance * (1 + fabs(expected[i])));
    if (wrong > SAMPLES / 100)
        errx(EXIT_FAILURE, "%s: %zu of %d results are wrong", prepared->launch->name, wrong,
             SAMPLES);
}

static double median_time(const struct prepared *prepared)
{
    double times[MOST_RUNS], total = 0;
    size_t runs = 0;
    while (runs < FEWEST_RUNS || (runs < MOST_RUNS && total < seconds_for_each))
        total += times[runs++] = time_launch(prepared);
    return median(times, runs);
}

static cl_program build_file(const struct session *session, const char *name)
{
    char path[4096], *source = NULL;
    size_t capacity = 0;
    snprintf(path, sizeof path, "%s/%s.cl", SOURCE_FOLDER, name);
    FILE *file = fopen(path, "r");
    if (!file || getdelim(&source, &capacity, '\0', file) < 0)
        err(EXIT_FAILURE, "%s", path);
    fclose(file);
    cl_program program =
        session_program(session, source, strcmp(name, "collectives") == 0 ? "-cl-std=CL3.0" : "");
    free(source);
    return program;
}

/* Without `seconds`, the results become the expected ones. */
static void run_case(const struct session *session, cl_program program, struct chosen_case *entry,
                     double *seconds)
{
    struct prepared prepared = {
        session, entry->launch, session_kernel(program, entry->launch->kernel), {NULL}};
    set_arguments(&prepared);
    time_launch(&prepared);
    for (size_t i = 0; i < MAX_ARGUMENTS; i++) {
        if (entry->launch->arguments[i].is_result && seconds)
            check_result(&prepared, i, entry->expected[i]);
        else if (entry->launch->arguments[i].is_result)
            sample_result(&prepared, i, entry->expected[i]);
    }
    if (seconds)
        *seconds = median_time(&prepared);
    for (size_t i = 0; i < MAX_ARGUMENTS; i++)
        if (prepared.buffers[i])
            CHECK(clReleaseMemObject(prepared.buffers[i]));
    CHECK(clReleaseKernel(prepared.kernel));
}

static void run_cases(double *seconds)
{
    struct session session = session_open(0);
    for (size_t i = 0; i < chosen_count;) {
        const char *file = chosen[i].launch->file;
        cl_program program = build_file(&session, file);
        for (; i < chosen_count && strcmp(chosen[i].launch->file, file) == 0; i++)
            run_case(&session, program, &chosen[i], seconds ? &seconds[i] : NULL);
        CHECK(clReleaseProgram(program));
    }
    session_close(&session);
}

static void find_expected_results(void)
{
    pid_t child = fork();
    if (child == 0) {
        setenv("OCL_ICD_VENDORS", REFERENCE_PATH, 1);
        setenv("CLSCOPE_DEVICES", "basic", 1);
        run_cases(NULL);
        _exit(EXIT_SUCCESS);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
        errx(EXIT_FAILURE, "the run on the basic driver failed");
}

static bool is_asked_for(const struct kernel_case *launch, int argc, char **argv)
{
    for (int i = 2; i < argc; i++)
        if (strstr(launch->name, argv[i]) || strcmp(launch->file, argv[i]) == 0)
            return true;
    return argc <= 2 && strcmp(launch->file, "weak") != 0 &&
           strcmp(launch->file, "collectives") != 0;
}

int main(int argc, char **argv)
{
    /* The best code, which a warm run would start with. */
    setenv("CLSCOPE_SPECIALISE", "always", 0);
    unsigned rounds = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 3;
    if (!rounds)
        errx(EXIT_FAILURE, "usage: kernels [ROUNDS [PART OF A NAME...]]");
    chosen = mmap(NULL, kernel_case_count * sizeof *chosen, PROT_READ | PROT_WRITE,
                  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (chosen == MAP_FAILED)
        err(EXIT_FAILURE, "mmap");
    struct figure *figures = allocate(kernel_case_count * sizeof *figures);
    for (size_t i = 0; i < kernel_case_count; i++) {
        if (!is_asked_for(&kernel_cases[i], argc, argv))
            continue;
        figures[chosen_count] = (struct figure){kernel_cases[i].name, 0.9};
        chosen[chosen_count++].launch = &kernel_cases[i];
    }
    find_expected_results();
    peers_compare(figures, chosen_count, rounds, run_cases);
    free(figures);
    return EXIT_SUCCESS;
}
