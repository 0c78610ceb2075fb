/* Stores modules in replies, as compressed bitcode, and reads them from requests. */
#include "runtime/compiler/front/front.h"
#include "runtime/compiler/ir/ir.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Support.h>
#include <string.h>
#include <zstd.h>

void add_packed(struct bundle *reply, const void *bitcode, size_t size)
{
    enum { FASTEST_LEVEL = 1 };
    size_t capacity = ZSTD_compressBound(size);
    g_autofree char *packed = g_malloc(capacity);
    size = ZSTD_compress(packed, capacity, bitcode, size, FASTEST_LEVEL);
    if (ZSTD_isError(size))
        reply->failed = true;
    else
        bundle_add(reply, RECORD_BITCODE, packed, size);
}

void add_bitcode(struct bundle *reply, LLVMModuleRef module)
{
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
    add_packed(reply, LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode));
    LLVMDisposeMemoryBuffer(bitcode);
}

/* Neither clang's output nor a file that was named on the command line is. */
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

/* Reading a module that has line tables would run LLVM's verifier on all of it. */
void trust_modules(void)
{
    static const char *const options[] = {"clscope-cc", "-disable-auto-upgrade-debug-info"};
    LLVMParseCommandLineOptions(ARRAY_LENGTH(options), options, NULL);
}

LLVMModuleRef open_module(struct compilation *compilation, struct record input)
{
    LLVMMemoryBufferRef buffer = unpack(compilation, input);
    LLVMModuleRef module;
    if (LLVMGetBufferSize(buffer) >= 4 && memcmp(LLVMGetBufferStart(buffer), "BC\xC0\xDE", 4) == 0)
        return LLVMGetBitcodeModuleInContext2(compilation->context, buffer, &module) ? NULL
                                                                                     : module;
    char *error = NULL;
    if (!LLVMParseIRInContext(compilation->context, buffer, &module, &error))
        return module;
    build_error(NULL, "LLVM " LLVM_RELEASE " cannot read the program: %s", error);
    LLVMDisposeMessage(error);
    return NULL;
}

LLVMModuleRef empty_module(struct compilation *compilation)
{
    return LLVMModuleCreateWithNameInContext("program", compilation->context);
}

/* LLVM's linker takes an internal function, and reads its body, only if something uses it. */
LLVMModuleRef read_bodies(struct compilation *compilation, LLVMModuleRef opened)
{
    LLVMModuleRef module = empty_module(compilation);
    return LLVMLinkModules2(module, opened) ? NULL : module;
}

LLVMModuleRef read_kernel(struct compilation *compilation, struct record input, const char *name)
{
    LLVMModuleRef program = open_module(compilation, input);
    if (!program)
        return NULL;
    FOR_EACH_FUNCTION (function, program)
        if (!g_str_equal(name_of(function), name))
            hide_definition(function);
    return read_bodies(compilation, program);
}
