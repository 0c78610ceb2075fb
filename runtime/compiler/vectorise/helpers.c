/* A helper's vector form, and calls to it. */
#include "runtime/compiler/ir/debug_info.h"
#include "runtime/compiler/vectorise/widening.h"

static bool takes_vector(const struct helper *helper, unsigned parameter)
{
    return shape_of(helper->analysis, LLVMGetParam(helper->function, parameter))
               .along[AXIS_LANE]
               .kind != STRIDE_CONSTANT;
}

static LLVMValueRef declare_vector_form(const struct body *body, const struct helper *helper)
{
    unsigned width = helper->analysis->tile.width, count = LLVMCountParams(helper->function);
    g_autofree LLVMTypeRef *types = NEW_ARRAY(LLVMTypeRef, count + 1);
    types[0] = LLVMVectorType(LLVMInt1TypeInContext(body->compilation->context), width);
    for (unsigned i = 0; i < count; i++) {
        LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(helper->function, i));
        types[i + 1] = takes_vector(helper, i) ? lanes_type(type, width) : type;
    }
    LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(helper->function));
    g_autofree char *name = g_strconcat(name_of(helper->function), ".vector", NULL);
    LLVMValueRef form =
        LLVMAddFunction(body->compilation->module, name,
                        LLVMFunctionType(element_bits(result) ? lanes_type(result, width) : result,
                                         types, count + 1, false));
    LLVMSetLinkage(form, LLVMInternalLinkage);
    add_attribute(form, LLVMAttributeFunctionIndex, "nounwind", 0);
    target_function(body->compilation, form);
    return form;
}

void build_vector_form_of(const struct body *body, struct helper *helper)
{
    LLVMValueRef form = helper->vector_form = declare_vector_form(body, helper);
    g_autoptr(LLVMBuilder) builder = builder_for(form);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context_of(form), form, ""));
    if (helper->subprogram)
        LLVMSetCurrentDebugLocation2(builder, start_of(context_of(form), helper->subprogram));
    g_autofree LLVMValueRef *parameters = NEW_ARRAY(LLVMValueRef, LLVMCountParams(form));
    LLVMGetParams(form, parameters);
    LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(form));
    LLVMValueRef result = is_vector(type) ? build_variable(builder, type) : NULL;
    build_tile(&(struct tile_request){.compilation = body->compilation,
                                      .body = body,
                                      .analysis = helper->analysis,
                                      .builder = builder,
                                      .arguments = parameters + 1,
                                      .mask = parameters[0],
                                      .result = result,
                                      .remarks = body->remarks});
    LLVMBuildRet(builder, result ? build_read(builder, result) : NULL);
}

LLVMValueRef call_vector_form(struct widening *widening, LLVMValueRef call)
{
    const struct helper *helper = called_helper(widening->request->body, call);
    unsigned count = LLVMGetNumArgOperands(call);
    g_autofree LLVMValueRef *arguments = NEW_ARRAY(LLVMValueRef, count + 1);
    arguments[0] =
        widening->mask ?: LLVMConstAllOnes(LLVMTypeOf(LLVMGetParam(helper->vector_form, 0)));
    for (unsigned i = 0; i < count; i++)
        arguments[i + 1] = takes_vector(helper, i)
                               ? vector_of(widening, LLVMGetOperand(call, i), 1)
                               : first_lane(widening, LLVMGetOperand(call, i), 0);
    return LLVMBuildCall2(widening->builder, LLVMGlobalGetValueType(helper->vector_form),
                          helper->vector_form, arguments, count + 1, "");
}
