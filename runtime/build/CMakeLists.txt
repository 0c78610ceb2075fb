# Cached code and program binaries are good only for the ABI that they were compiled to.
set(abi ${PROJECT_SOURCE_DIR}/runtime/compiler/protocol/kernel_abi.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${abi})
file(SHA1 ${abi} abi_digest)
string(SUBSTRING ${abi_digest} 0 8 abi_digest)
set_property(SOURCE target.c PROPERTY COMPILE_DEFINITIONS KERNEL_ABI_DIGEST="${abi_digest}")

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(runtime_build STATIC ${sources})
target_link_libraries(runtime_build PUBLIC compiler_protocol support m)
add_dependencies(runtime_build clscope_cc)
