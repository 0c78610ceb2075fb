include(${PROJECT_SOURCE_DIR}/cmake/libclc.cmake)

# The scalar functions that come from libclc. Its PTX build is the one in plain, portable IR.
set(from_libclc degrees radians step smoothstep fdim fract frexp ilogb logb maxmag minmag modf
    nextafter)
list(JOIN from_libclc "|" from_libclc)
add_custom_command(OUTPUT libclc.bc
    COMMAND ${LLVM_TOOLS}/llvm-extract --recursive ${CLSCOPE_LIBCLC} -o libclc.bc
        "--rfunc=^_Z[0-9]+(${from_libclc})(f+|d+)(P[fdi])?$"
        --func=_Z6remquoddPi --func=_Z5rootndi
        --glob=POWLOG_TBL --glob=LOG_F_INV_TBL --glob=TWO_TO_JBY64_EP
    DEPENDS ${CLSCOPE_LIBCLC}
    VERBATIM)

# What marks code as SPIR's or PTX's. Without these, the IR suits any 64-bit host.
set(foreign_marks [["target-features"="[^"]*"|"frame-pointer"="all"|"no-builtins"|nobuiltin]])
string(APPEND foreign_marks "|spir_func|convergent")

file(GLOB library_sources CONFIGURE_DEPENDS library/*)
# The levels are those of library/library.cl.
function(add_bitcode name level)
    add_custom_command(OUTPUT ${name}.bc
        COMMAND ${CLSCOPE_CLANG} -x cl -cl-std=CL1.2 --target=spir64-unknown-unknown
            -cl-no-stdinc -include opencl-c.h -DTARGET_LEVEL=${level}
            -cl-fp32-correctly-rounded-divide-sqrt -Wall $<$<BOOL:${CLSCOPE_STRICT}>:-Werror>
            -O2 -Xclang -disable-llvm-passes -emit-llvm
            -c ${CMAKE_CURRENT_SOURCE_DIR}/library/library.cl -o ${name}_own.bc
        COMMAND ${LLVM_TOOLS}/llvm-link --suppress-warnings ${name}_own.bc libclc.bc
            -S -o ${name}.ll
        COMMAND sed -E -i "s/ (${foreign_marks})//g" ${name}.ll
        COMMAND ${LLVM_TOOLS}/opt -mtriple=unknown -passes=default<O2>
            -vectorize-loops=false -vectorize-slp=false ${name}.ll -o ${name}.bc
        DEPENDS ${library_sources} libclc.bc
        COMMAND_EXPAND_LISTS VERBATIM)
    set_property(SOURCE library.c APPEND PROPERTY OBJECT_DEPENDS
        ${CMAKE_CURRENT_BINARY_DIR}/${name}.bc)
endfunction()
add_bitcode(baseline 0)
add_bitcode(fused 1)
add_bitcode(avx512 2)

add_custom_command(OUTPUT builtin_names.inc
    COMMAND ${CMAKE_COMMAND} -DHEADER=${clang_headers}/opencl-c.h -DOUTPUT=builtin_names.inc
        -P ${CMAKE_CURRENT_SOURCE_DIR}/list_names.cmake
    DEPENDS list_names.cmake ${clang_headers}/opencl-c.h
    VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(builtins STATIC ${sources} builtin_names.inc)
target_include_directories(builtins PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(builtins PRIVATE BITCODE_DIRECTORY="${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(builtins PUBLIC compiler_support)
