#include "runtime/compiler/builtins/address_spaces.h"
#include "runtime/compiler/builtins/builtins.h"
#include "runtime/compiler/builtins/half_arithmetic.h"
#include "runtime/compiler/builtins/names.h"
#include "runtime/compiler/builtins/printf.h"
#include "runtime/compiler/builtins/vector_form.h"

/* A program may declare a function of its own under a builtin's name and forget to define it. That
 * must be an error, and not a body made up for it. */
static bool could_be_builtin(const struct overload *overload)
{
    const struct signature *signature = &overload->signature;
    for (unsigned i = 0; i < signature->count; i++) {
        const struct parameter *parameter = &signature->parameters[i];
        const char *type = parameter->type_name;
        if (type ? !g_str_has_prefix(type, "ocl_") && !g_str_has_prefix(type, "memory_")
                 : !type_of_letter(overload->context, parameter->element))
            return false;
    }
    return signature->count > 0 || strstr(signature->name, "sub_group_");
}

static bool write_body(struct overload *overload)
{
    static overload_writer *const writers[] = {
        write_collective,    write_block_access, write_conversion, write_load_or_store,
        write_async_copy,    write_atomic,       write_selection,  write_image_access,
        write_half_function, write_elementwise,
    };
    for (size_t i = 0; i < ARRAY_LENGTH(writers); i++) {
        if (writers[i](overload))
            return true;
    }
    return false;
}

/* Gives a builtin its body, or leaves it for the library's definition of the same name. */
static void define_builtin(struct library *library, LLVMBuilderRef builder, LLVMValueRef function)
{
    struct overload overload = {
        .library = library,
        .context = library->compilation->context,
        .module = library->compilation->module,
        .builder = builder,
        .result_type = result_type_of(function),
    };
    const char *symbol = name_of(function);
    /* clang's one unmangled builtin. */
    bool makes_sampler = g_str_equal(symbol, "__translate_sampler_initializer");
    if (group_builtin_of(symbol) ||
        !signature_parse(makes_sampler ? "_Z12make_sampleri" : symbol, &overload.signature) ||
        !(makes_sampler || is_builtin_name(overload.signature.name)) ||
        overload.signature.count != LLVMCountParams(function) || !could_be_builtin(&overload))
        return;
    LLVMGetParams(function, overload.arguments);

    LLVMBasicBlockRef body = LLVMAppendBasicBlockInContext(overload.context, function, "");
    LLVMPositionBuilderAtEnd(builder, body);
    if (!write_body(&overload)) {
        LLVMDeleteBasicBlock(body);
        return;
    }
    if (overload.result)
        LLVMBuildRet(builder, overload.result);
    else
        LLVMBuildRetVoid(builder);
    LLVMGlobalClearMetadata(function); /* clang gives declarations debug information too */
    make_builtin(function);
}

bool link_builtins(struct compilation *compilation)
{
    if (!lower_printf(compilation))
        return false;
    define_space_builtins(compilation);
    struct library library = {.compilation = compilation};
    g_autoptr(LLVMBuilder) builder = LLVMCreateBuilderInContext(compilation->context);
    FOR_EACH_FUNCTION (function, compilation->module) {
        if (LLVMIsDeclaration(function) && LLVMGetFirstUse(function))
            define_builtin(&library, builder, function);
    }
    widen_half_arithmetic(&library);
    if (!library_link(&library))
        return false;
    define_vector_forms(compilation->module);
    return true;
}
