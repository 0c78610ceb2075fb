pkg_check_modules(BABELTRACE REQUIRED IMPORTED_TARGET GLOBAL babeltrace2)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(viewer_read STATIC ${sources})
target_link_libraries(viewer_read PUBLIC tracepoints PkgConfig::GLIB PkgConfig::BABELTRACE)
