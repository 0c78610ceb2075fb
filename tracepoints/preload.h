/* The variables through which a process gets the layer and its OpenCL platforms. `clscope run` sets
 * them for the program, and the layer for itself under a bare LD_PRELOAD. */
#pragma once

#define LAYER_FILE_NAME "libclscope.so"
#define LAYER_PATH "lib/" LAYER_FILE_NAME
#define RUNTIME_PATH "lib/libclscope-cpu.so"
