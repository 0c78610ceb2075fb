#include "runtime/compiler/builtins/printf.h"

#include "runtime/compiler/builtins/launch.h"
#include "runtime/compiler/builtins/overload.h"
#include "runtime/compiler/protocol/print_values.h"

/* A packer takes these ahead of the values to print. */
enum { LAUNCH_PARAMETER, FORMAT_PARAMETER, FIRST_VALUE_PARAMETER };

static enum print_kind kind_of(LLVMTypeRef type)
{
    if (LLVMGetTypeKind(type) == LLVMPointerTypeKind)
        return PRINT_POINTER;
    return is_real(type) ? PRINT_REAL : PRINT_INTEGER;
}

static LLVMValueRef build_word(LLVMBuilderRef builder, LLVMValueRef element, LLVMTypeRef word)
{
    switch (kind_of(LLVMTypeOf(element))) {
    case PRINT_POINTER:
        return LLVMBuildPtrToInt(builder, element, word, "");
    case PRINT_REAL:
        return LLVMBuildFPCast(builder, element, LLVMDoubleTypeInContext(LLVMGetTypeContext(word)),
                               "");
    default:
        return LLVMBuildSExt(builder, element, word, "");
    }
}

static void build_append(LLVMBuilderRef builder, LLVMValueRef words, unsigned *count,
                         LLVMValueRef value)
{
    LLVMTypeRef word = LLVMGetAllocatedType(words);
    LLVMValueRef index = LLVMConstInt(word, (*count)++, false);
    LLVMBuildStore(builder, value, LLVMBuildInBoundsGEP2(builder, word, words, &index, 1, ""));
}

static void write_packer(LLVMContextRef context, LLVMBuilderRef builder, LLVMValueRef packer)
{
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, packer, ""));
    LLVMTypeRef word = LLVMInt64TypeInContext(context);
    LLVMValueRef words = LLVMBuildArrayAlloca(builder, word, LLVMConstNull(word), "");
    unsigned count = 0;
    for (unsigned i = FIRST_VALUE_PARAMETER; i < LLVMCountParams(packer); i++) {
        LLVMValueRef value = LLVMGetParam(packer, i);
        unsigned lanes = element_count(LLVMTypeOf(value));
        uint64_t header = print_header(kind_of(LLVMTypeOf(value)), lanes);
        build_append(builder, words, &count, LLVMConstInt(word, header, false));
        for (unsigned lane = 0; lane < lanes; lane++)
            build_append(builder, words, &count,
                         build_word(builder, build_get_lane(builder, value, lane), word));
    }
    LLVMSetOperand(words, 0, LLVMConstInt(word, count, false));

    LLVMValueRef field = build_constant_offset(builder, LLVMGetParam(packer, LAUNCH_PARAMETER),
                                               offsetof(struct kernel_launch, print));
    LLVMValueRef print = LLVMBuildLoad2(builder, LLVMTypeOf(field), field, "");
    LLVMValueRef arguments[] = {LLVMGetParam(packer, FORMAT_PARAMETER), words,
                                LLVMConstInt(word, count * sizeof(uint64_t), false)};
    LLVMTypeRef types[] = {LLVMTypeOf(arguments[0]), LLVMTypeOf(words), word};
    LLVMTypeRef type = LLVMFunctionType(LLVMInt32TypeInContext(context), types, 3, false);
    LLVMBuildRet(builder, LLVMBuildCall2(builder, type, print, arguments, 3, ""));
}

/* The packing stays out of line, so that its buffer is no private array of the kernel's. */
static void lower_call(struct compilation *compilation, LLVMBuilderRef builder, LLVMValueRef call)
{
    unsigned count = FORMAT_PARAMETER + LLVMGetNumArgOperands(call);
    LLVMValueRef *arguments = keep(compilation, g_new(LLVMValueRef, count));
    LLVMTypeRef *types = keep(compilation, g_new(LLVMTypeRef, count));
    position_before(builder, call);
    for (unsigned i = 0; i < count; i++) {
        arguments[i] = i == LAUNCH_PARAMETER ? build_launch(compilation, builder)
                                             : LLVMGetOperand(call, i - FORMAT_PARAMETER);
        types[i] = LLVMTypeOf(arguments[i]);
    }
    LLVMValueRef packer = LLVMAddFunction(compilation->module, PRINTF_PACKER_NAME,
                                          LLVMFunctionType(LLVMTypeOf(call), types, count, false));
    replace_instruction(call, build_call(builder, packer, arguments));

    LLVMSetCurrentDebugLocation2(builder, NULL);
    write_packer(compilation->context, builder, packer);
    add_attribute(packer, LLVMAttributeFunctionIndex, "noinline", 0);
    add_attribute(packer, LLVMAttributeFunctionIndex, "nounwind", 0);
    make_builtin(packer);
}

/* The functions from which a call leads to `callee`. */
static GHashTable *find_callers(LLVMValueRef callee)
{
    GHashTable *callers = g_hash_table_new(NULL, NULL);
    GQueue pending = G_QUEUE_INIT;
    for (; callee; callee = g_queue_pop_head(&pending)) {
        FOR_EACH_USE (use, callee) {
            LLVMValueRef call = LLVMIsACallInst(LLVMGetUser(use));
            LLVMValueRef caller = call ? function_of(call) : NULL;
            if (caller && g_hash_table_add(callers, caller))
                g_queue_push_tail(&pending, caller);
        }
    }
    return callers;
}

bool lower_printf(struct compilation *compilation)
{
    LLVMValueRef function = LLVMGetNamedFunction(compilation->module, "printf");
    if (!function || !LLVMIsDeclaration(function))
        return true;
    g_autoptr(GHashTable) callers = find_callers(function);
    for (size_t i = 0; i < compilation->kernel_count; i++) {
        struct kernel *kernel = &compilation->kernels[i];
        kernel->info.prints = g_hash_table_contains(callers, kernel->function);
    }

    g_autoptr(LLVMBuilder) builder = LLVMCreateBuilderInContext(compilation->context);
    LLVMUseRef use;
    while ((use = LLVMGetFirstUse(function)) && LLVMIsACallInst(LLVMGetUser(use)))
        lower_call(compilation, builder, LLVMGetUser(use));
    if (use)
        return build_error(NULL, "printf can only be called");
    LLVMDeleteFunction(function);
    return true;
}
