/* What a kernel gains from knowing that its buffers do not overlap. */
#include "runtime/compiler/analysis/analysis.h"
#include "runtime/compiler/optimise/optimise.h"

static bool is_buffer(const struct body *body, unsigned argument)
{
    uint32_t kind = body->kernel->info.arguments[argument].kind;
    return kind == ARGUMENT_GLOBAL || kind == ARGUMENT_CONSTANT;
}

/* Through barriers and atomic operations, a work-item may see what others store. */
static bool works_alone(const struct body *body)
{
    return !body->has_barriers && !body->ordered &&
           !(body->has_collectives && has_ordering_collectives(body->compilation->module));
}

void mark_buffers_noalias(struct body *body)
{
    for (unsigned i = 0; i < body->kernel->info.argument_count; i++)
        if (body->kernel->distinct_buffers && works_alone(body) && is_buffer(body, i))
            add_attribute(body->function, PARAMETER_FIRST_ARGUMENT + i + 1, "noalias", 0);
}

/* NULL unless the access is to a buffer that others may overlap. */
static LLVMValueRef exposed_buffer(LLVMValueRef access)
{
    LLVMValueRef function = function_of(access),
                 buffer = underlying_pointer(accessed_address(access));
    for (unsigned i = PARAMETER_FIRST_ARGUMENT; i < LLVMCountParams(function); i++)
        if (LLVMGetParam(function, i) == buffer)
            return find_attribute(function, i + 1, "noalias") ? NULL : buffer;
    return NULL;
}

/* Whether a block loads from a buffer after a store to another, and then stores to that again. Such
 * accesses cannot be joined, nor leave their loop. A loop counts as its block twice over. */
static bool alternates(LLVMBasicBlockRef block, bool in_loop)
{
    LLVMValueRef stored = NULL;
    bool loaded_since = false;
    for (unsigned round = 0; round <= in_loop; round++) {
        FOR_EACH_INSTRUCTION (access, block) {
            LLVMValueRef buffer = is_plain_access(access) ? exposed_buffer(access) : NULL;
            if (buffer && LLVMIsALoadInst(access)) {
                loaded_since |= stored && buffer != stored;
            } else if (buffer) {
                if (buffer == stored && loaded_since)
                    return true;
                stored = buffer;
                loaded_since = false;
            }
        }
    }
    return false;
}

void weigh_noalias(struct body *body)
{
    body->wants_noalias = can_privatise_atomics(body);
    g_autoptr(Flow) flow = !body->ordered ? flow_create(body->function) : NULL;
    for (int n = 0; flow && n < flow->count; n++)
        if (!flow->nodes[n].is_empty && alternates(flow->nodes[n].block, flow->nodes[n].depth > 0))
            body->wants_noalias = true;
}
