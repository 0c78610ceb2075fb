file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(clscope_layer SHARED ${sources})
target_link_libraries(clscope_layer PRIVATE tracepoints)
set_target_properties(clscope_layer PROPERTIES
    OUTPUT_NAME clscope
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# Drivers and exit handlers hold pointers into it, so it stays when a loader closes it.
target_link_options(clscope_layer PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
    LINKER:-z,nodelete LINKER:-Bsymbolic)
clscope_ship(clscope_layer lib)
