pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET GLOBAL glib-2.0)
pkg_check_modules(VIEWER REQUIRED IMPORTED_TARGET GLOBAL jansson libdw libprotobuf-c zlib)

add_subdirectory(read)

file(GLOB sources CONFIGURE_DEPENDS *.c format/*.c model/*.c report/*.c trace/*.c)
add_library(viewer STATIC ${sources})
target_link_libraries(viewer PUBLIC
    $<TARGET_NAME_IF_EXISTS:viewer_read> support PkgConfig::GLIB PkgConfig::VIEWER m)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/compare/CMakeLists.txt)
    add_subdirectory(compare)
endif()
