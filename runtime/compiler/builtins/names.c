#include "runtime/compiler/builtins/names.h"

#include "support/macros.h"

#include <glib.h>
#include <llvm-c/Core.h>
#include <stdlib.h>
#include <string.h>

static int compare_names(const void *name, const void *entry)
{
    return strcmp(name, *(const char *const *)entry);
}

bool is_builtin_name(const char *name)
{
    /* Sorted; list_names.cmake takes them from clang's header. */
    static const char *const names[] = {
#include "builtin_names.inc"
    };
    return bsearch(name, names, ARRAY_LENGTH(names), sizeof names[0], compare_names) != NULL;
}

char *source_name(const char *symbol)
{
    /* An overloaded function's name follows _Z, an L if it is static, and its length. */
    char *end = NULL;
    size_t length = g_str_has_prefix(symbol, "_Z")
                        ? g_ascii_strtoull(symbol + 2 + (symbol[2] == 'L'), &end, 10)
                        : 0;
    return length ? g_strndup(end, MIN(length, strlen(end)))
                  : g_strndup(symbol, strcspn(symbol, "."));
}

static const struct {
    const char *symbol;
    enum group_builtin builtin;
} group_builtins[] = {
    {"_Z12get_local_idj", BUILTIN_LOCAL_ID},
    {"_Z13get_global_idj", BUILTIN_GLOBAL_ID},
    {"_Z12get_group_idj", BUILTIN_GROUP_ID},
    {"_Z14get_local_sizej", BUILTIN_LOCAL_SIZE},
    {"_Z23get_enqueued_local_sizej", BUILTIN_ENQUEUED_LOCAL_SIZE},
    {"_Z15get_global_sizej", BUILTIN_GLOBAL_SIZE},
    {"_Z17get_global_offsetj", BUILTIN_GLOBAL_OFFSET},
    {"_Z14get_num_groupsj", BUILTIN_GROUP_COUNT},
    {"_Z20get_global_linear_idv", BUILTIN_GLOBAL_LINEAR_ID},
    {"_Z19get_local_linear_idv", BUILTIN_LOCAL_LINEAR_ID},
    {"_Z12get_work_dimv", BUILTIN_DIMENSIONS},
    {LAUNCH_FUNCTION_NAME, BUILTIN_LAUNCH},
    {"_Z7barrierj", BUILTIN_BARRIER},
    {"_Z18work_group_barrierj", BUILTIN_BARRIER},
    {"_Z18work_group_barrierj12memory_scope", BUILTIN_BARRIER},
    {"_Z16get_sub_group_idv", BUILTIN_SUB_GROUP_ID},
    {"_Z22get_sub_group_local_idv", BUILTIN_SUB_GROUP_LOCAL_ID},
    {"_Z18get_sub_group_sizev", BUILTIN_SUB_GROUP_SIZE},
    {"_Z22get_max_sub_group_sizev", BUILTIN_MAX_SUB_GROUP_SIZE},
    {"_Z18get_num_sub_groupsv", BUILTIN_SUB_GROUP_COUNT},
    {"_Z27get_enqueued_num_sub_groupsv", BUILTIN_ENQUEUED_SUB_GROUP_COUNT},
};

enum group_builtin group_builtin_of(const char *symbol)
{
    for (size_t i = 0; i < ARRAY_LENGTH(group_builtins); i++)
        if (g_str_equal(symbol, group_builtins[i].symbol))
            return group_builtins[i].builtin;
    return BUILTIN_NONE;
}

LLVMValueRef build_group_query(LLVMBuilderRef builder, enum group_builtin builtin,
                               LLVMValueRef dimension)
{
    size_t i = 0;
    while (group_builtins[i].builtin != builtin)
        i++;
    LLVMModuleRef module =
        LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMTypeRef word = LLVMInt32TypeInContext(context);
    unsigned count = dimension != NULL;
    LLVMTypeRef type =
        LLVMFunctionType(dimension ? LLVMInt64TypeInContext(context) : word, &word, count, false);
    LLVMValueRef function = LLVMGetNamedFunction(module, group_builtins[i].symbol)
                                ?: LLVMAddFunction(module, group_builtins[i].symbol, type);
    return LLVMBuildCall2(builder, type, function, &dimension, count, "");
}
