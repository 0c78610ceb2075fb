# clscope::clscope gives <clscope.h>. A program that uses it links to nothing of clscope's.
if(NOT TARGET clscope::clscope)
    get_filename_component(clscope_INCLUDE_DIR "${CMAKE_CURRENT_LIST_DIR}/../../../include" ABSOLUTE)
    add_library(clscope::clscope INTERFACE IMPORTED)
    set_target_properties(clscope::clscope PROPERTIES
        INTERFACE_INCLUDE_DIRECTORIES "${clscope_INCLUDE_DIR}"
        INTERFACE_LINK_LIBRARIES "${CMAKE_DL_LIBS}")
endif()
