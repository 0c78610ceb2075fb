#include "layer/dispatch.h"

#include <string.h>

static cl_int fail_with_status(void)
{
    return CL_INVALID_OPERATION;
}

static void *fail_with_null(void)
{
    return NULL;
}

void dispatch_fill_with_failures(struct dispatch *dispatch)
{
#define FAIL(name, type, ...)                                                           \
    dispatch->by_function[FUNCTION_##name] = __builtin_types_compatible_p(type, cl_int) \
                                                 ? (void *)fail_with_status             \
                                                 : (void *)fail_with_null;
    ENTRY_POINTS(FAIL, SKIP_ROW)
}

void dispatch_fill_from_icd(struct dispatch *dispatch, const cl_icd_dispatch *icd, size_t entries)
{
#define PLACE(name, ...) {FUNCTION_##name, offsetof(cl_icd_dispatch, name) / sizeof(void *)},
    static const struct {
        uint16_t function, slot;
    } places[] = {ENTRY_POINTS(PLACE, SKIP_ROW)};

    dispatch_fill_with_failures(dispatch);
    void *const *slots = (void *const *)icd;
    for (size_t i = 0; i < sizeof places / sizeof *places; i++)
        if (places[i].slot < entries && slots[places[i].slot])
            dispatch->by_function[places[i].function] = slots[places[i].slot];
}

void dispatch_fill_icd(cl_icd_dispatch *icd, const struct dispatch *dispatch){
#define FILL_ENTRY(name, ...) icd->name = (void *)dispatch->name;
    ENTRY_POINTS(FILL_ENTRY, SKIP_ROW)}

cl_int
    query_answer(const void *answer, size_t answer_size, size_t size, void *value, size_t *size_ret)
{
    if (value && size < answer_size)
        return CL_INVALID_VALUE;
    if (value && answer_size)
        memcpy(value, answer, answer_size);
    if (size_ret)
        *size_ret = answer_size;
    return CL_SUCCESS;
}
