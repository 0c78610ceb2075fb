/* Stores modules in replies, as compressed bitcode, and reads them from requests. */
#include "runtime/compiler/front/front.h"
#include "runtime/compiler/ir/ir.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Linker.h>
#include <zstd.h>

void add_bitcode(struct bundle *reply, LLVMModuleRef module)
{
    enum { FASTEST_LEVEL = 1 };
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
    size_t capacity = ZSTD_compressBound(LLVMGetBufferSize(bitcode));
    g_autofree char *packed = g_malloc(capacity);
    size_t size = ZSTD_compress(packed, capacity, LLVMGetBufferStart(bitcode),
                                LLVMGetBufferSize(bitcode), FASTEST_LEVEL);
    if (ZSTD_isError(size))
        reply->failed = true;
    else
        bundle_add(reply, RECORD_BITCODE, packed, size);
    LLVMDisposeMemoryBuffer(bitcode);
}

/* A file that was named on the command line is not compressed. */
static bool is_compressed(struct record input)
{
    return ZSTD_getFrameContentSize(input.data, input.size) < ZSTD_CONTENTSIZE_ERROR;
}

static LLVMMemoryBufferRef unpack(struct compilation *compilation, struct record input)
{
    if (is_compressed(input)) {
        size_t capacity = ZSTD_getFrameContentSize(input.data, input.size);
        char *bitcode = keep(compilation, g_malloc(capacity));
        size_t size = ZSTD_decompress(bitcode, capacity, input.data, input.size);
        input = (struct record){bitcode, ZSTD_isError(size) ? 0 : size};
    }
    return LLVMCreateMemoryBufferWithMemoryRange(input.data, input.size, "input", false);
}

LLVMModuleRef read_module(struct compilation *compilation, struct record input)
{
    LLVMModuleRef module;
    char *error = NULL;
    if (!LLVMParseIRInContext(compilation->context, unpack(compilation, input), &module, &error))
        return module;
    build_error(NULL, "%s", error);
    LLVMDisposeMessage(error);
    return NULL;
}

/* LLVM's linker takes an internal function, and reads its body, only if something uses it. */
LLVMModuleRef read_kernel(struct compilation *compilation, struct record input, const char *name)
{
    LLVMModuleRef program;
    if (!is_compressed(input))
        return read_module(compilation, input);
    if (LLVMGetBitcodeModuleInContext2(compilation->context, unpack(compilation, input), &program))
        return NULL;
    FOR_EACH_FUNCTION (function, program)
        if (!g_str_equal(name_of(function), name))
            hide_definition(function);
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("program", compilation->context);
    return LLVMLinkModules2(module, program) ? NULL : module;
}
