/* Specialised code knows its images' formats and its samplers, which takes every branch on them out
 * of each read and write. */
#include "runtime/compiler/analysis/analysis.h"
#include "runtime/compiler/optimise/optimise.h"

static void replace_loads(LLVMValueRef address, uint32_t value)
{
    g_autoptr(GPtrArray) loads = users_of(address);
    FOR_EACH (LLVMValueRef, load, loads)
        if (LLVMIsALoadInst(load))
            replace_instruction(load, integer_of(LLVMTypeOf(load), value));
}

/* builtins/images.c reads each field at a constant offset from the image. */
static void fix_format(LLVMValueRef image, const struct known_format *format)
{
    FOR_EACH_USE (use, image) {
        LLVMValueRef field = LLVMGetUser(use);
        int64_t offset;
        if (!LLVMIsAGetElementPtrInst(field) || !constant_value(LLVMGetOperand(field, 1), &offset))
            continue;
        if (offset == offsetof(struct kernel_image, channel_order))
            replace_loads(field, format->channel_order);
        else if (offset == offsetof(struct kernel_image, channel_type))
            replace_loads(field, format->channel_type);
        else if (offset == offsetof(struct kernel_image, pixel_bytes))
            replace_loads(field, format->pixel_bytes);
    }
}

void fix_image_formats(struct body *body)
{
    const struct kernel_info *info = &body->kernel->info;
    const struct known_format *format = body->kernel->formats;
    for (uint32_t i = 0, known = 0; format && i < info->argument_count && known < MAX_KNOWN_FORMATS;
         i++) {
        if (!has_format(&info->arguments[i]))
            continue;
        LLVMValueRef parameter = LLVMGetParam(body->function, PARAMETER_FIRST_ARGUMENT + i);
        LLVMTypeRef bits = LLVMInt64TypeInContext(context_of(parameter));
        if (format[known].sampler)
            LLVMReplaceAllUsesWith(
                parameter,
                LLVMConstIntToPtr(integer_of(bits, format[known].sampler), LLVMTypeOf(parameter)));
        else if (format[known].pixel_bytes)
            fix_format(parameter, &format[known]);
        known++;
    }
}
