/* Where the libraries that go into a traced process lie in the installed tree. */
#pragma once

#define LAYER_FILE_NAME "libclscope.so"
#define LAYER_PATH "lib/" LAYER_FILE_NAME
#define RUNTIME_PATH "lib/libclscope-cpu.so"
