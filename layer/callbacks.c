#include "layer/callbacks.h"

#include "layer/call.h"

#include <stdlib.h>

#define DEFINE_WRAPPER(kind, parameters, arguments)                             \
    struct kind##_notice {                                                      \
        kind##_callback *notify;                                                \
        void *user_data;                                                        \
    };                                                                          \
                                                                                \
    static void pass_on_##kind(UNWRAP parameters, void *data)                   \
    {                                                                           \
        struct kind##_notice notice = *(struct kind##_notice *)data;            \
        free(data);                                                             \
        struct thread_state suspended = call_suspend();                         \
        notice.notify(UNWRAP arguments, notice.user_data);                      \
        call_resume(suspended);                                                 \
    }                                                                           \
                                                                                \
    void *callback_wrap_##kind(kind##_callback **notify, void **user_data)      \
    {                                                                           \
        struct kind##_notice *notice = *notify ? malloc(sizeof *notice) : NULL; \
        if (notice) {                                                           \
            *notice = (struct kind##_notice){*notify, *user_data};              \
            *notify = pass_on_##kind;                                           \
            *user_data = notice;                                                \
        }                                                                       \
        return notice;                                                          \
    }

DEFINE_WRAPPER(context, (cl_context context), (context))
DEFINE_WRAPPER(memory, (cl_mem memory), (memory))
DEFINE_WRAPPER(program, (cl_program program), (program))
DEFINE_WRAPPER(free, (cl_command_queue queue, cl_uint count, void **pointers),
               (queue, count, pointers))
