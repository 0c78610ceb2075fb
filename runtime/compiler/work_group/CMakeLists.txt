file(GLOB sources CONFIGURE_DEPENDS *.c ../vectorise/*.c)
add_library(work_group STATIC ${sources})
target_link_libraries(work_group PUBLIC compiler_support)
