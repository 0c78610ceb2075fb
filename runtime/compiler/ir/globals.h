/* Moves global variables to addresses that are known only when the code runs. */
#pragma once

#include "runtime/compiler/ir/ir.h"

struct global_mover {
    bool (*is_moved)(LLVMValueRef variable, void *data);
    /* Builds the variable's new address, as a pointer of its own type. */
    LLVMValueRef (*build_address)(LLVMBuilderRef builder, LLVMValueRef variable, void *data);
    void *data;
};

/* Each constant that holds such an address becomes instructions at the start of the function. */
void move_globals(LLVMValueRef function, const struct global_mover *mover);
