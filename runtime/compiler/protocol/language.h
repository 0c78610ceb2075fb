/* The OpenCL C that clscope-cc takes, for clang's options and for the device's queries. */
#pragma once

// clang-format off
#define LANGUAGE_VERSIONS(VERSION) VERSION(1, 0) VERSION(1, 1) VERSION(1, 2) VERSION(3, 0)

#define LANGUAGE_EXTENSIONS(EXTENSION) \
    EXTENSION(cl_khr_byte_addressable_store) \
    EXTENSION(cl_khr_fp16) \
    EXTENSION(cl_khr_fp64) \
    EXTENSION(cl_khr_global_int32_base_atomics) \
    EXTENSION(cl_khr_global_int32_extended_atomics) \
    EXTENSION(cl_khr_local_int32_base_atomics) \
    EXTENSION(cl_khr_local_int32_extended_atomics) \
    EXTENSION(cl_khr_integer_dot_product) \
    EXTENSION(cl_khr_int64_base_atomics) \
    EXTENSION(cl_khr_int64_extended_atomics) \
    EXTENSION(cl_khr_subgroup_ballot) \
    EXTENSION(cl_khr_subgroup_clustered_reduce) \
    EXTENSION(cl_khr_subgroup_extended_types) \
    EXTENSION(cl_khr_subgroup_non_uniform_arithmetic) \
    EXTENSION(cl_khr_subgroup_non_uniform_vote) \
    EXTENSION(cl_khr_subgroup_rotate) \
    EXTENSION(cl_khr_subgroup_shuffle) \
    EXTENSION(cl_khr_subgroup_shuffle_relative) \
    EXTENSION(cl_intel_required_subgroup_size) \
    EXTENSION(cl_intel_subgroups) \
    EXTENSION(cl_intel_subgroups_short) \
    EXTENSION(cl_khr_3d_image_writes)

/* The optional features of OpenCL C 3.0. */
#define LANGUAGE_FEATURES(FEATURE) \
    FEATURE(__opencl_c_fp64) \
    FEATURE(__opencl_c_int64) \
    FEATURE(__opencl_c_images) \
    FEATURE(__opencl_c_subgroups) \
    FEATURE(__opencl_c_work_group_collective_functions) \
    FEATURE(__opencl_c_3d_image_writes) \
    FEATURE(__opencl_c_read_write_images) \
    FEATURE(__opencl_c_generic_address_space) \
    FEATURE(__opencl_c_program_scope_global_variables) \
    FEATURE(__opencl_c_integer_dot_product_input_4x8bit) \
    FEATURE(__opencl_c_integer_dot_product_input_4x8bit_packed) \
    FEATURE(__opencl_c_atomic_order_acq_rel) \
    FEATURE(__opencl_c_atomic_order_seq_cst) \
    FEATURE(__opencl_c_atomic_scope_device) \
    FEATURE(__opencl_c_atomic_scope_all_devices)
// clang-format on
