file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(clscope ${sources})
target_link_libraries(clscope PRIVATE viewer runtime_schedule $<TARGET_NAME_IF_EXISTS:viewer_compare>)
clscope_ship(clscope bin)
