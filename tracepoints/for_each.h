/* FOR_EACH(M, SEPARATOR, (a, b), (c, d)) gives M(a, b) SEPARATOR() M(c, d), for up to 14 tuples. */
#pragma once

#define COMMA() ,
#define NOTHING()
#define UNWRAP(...) __VA_ARGS__

// clang-format off
#define FOR_EACH(M, S, ...) \
    FOR_EACH_PICK(__VA_ARGS__, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)(M, S, __VA_ARGS__)
#define FOR_EACH_PICK(a, b, c, d, e, f, g, h, i, j, k, l, m, n, count, ...) FOR_EACH_##count
#define FOR_EACH_1(M, S, tuple) M tuple
#define FOR_EACH_2(M, S, tuple, ...) M tuple S() FOR_EACH_1(M, S, __VA_ARGS__)
#define FOR_EACH_3(M, S, tuple, ...) M tuple S() FOR_EACH_2(M, S, __VA_ARGS__)
#define FOR_EACH_4(M, S, tuple, ...) M tuple S() FOR_EACH_3(M, S, __VA_ARGS__)
#define FOR_EACH_5(M, S, tuple, ...) M tuple S() FOR_EACH_4(M, S, __VA_ARGS__)
#define FOR_EACH_6(M, S, tuple, ...) M tuple S() FOR_EACH_5(M, S, __VA_ARGS__)
#define FOR_EACH_7(M, S, tuple, ...) M tuple S() FOR_EACH_6(M, S, __VA_ARGS__)
#define FOR_EACH_8(M, S, tuple, ...) M tuple S() FOR_EACH_7(M, S, __VA_ARGS__)
#define FOR_EACH_9(M, S, tuple, ...) M tuple S() FOR_EACH_8(M, S, __VA_ARGS__)
#define FOR_EACH_10(M, S, tuple, ...) M tuple S() FOR_EACH_9(M, S, __VA_ARGS__)
#define FOR_EACH_11(M, S, tuple, ...) M tuple S() FOR_EACH_10(M, S, __VA_ARGS__)
#define FOR_EACH_12(M, S, tuple, ...) M tuple S() FOR_EACH_11(M, S, __VA_ARGS__)
#define FOR_EACH_13(M, S, tuple, ...) M tuple S() FOR_EACH_12(M, S, __VA_ARGS__)
#define FOR_EACH_14(M, S, tuple, ...) M tuple S() FOR_EACH_13(M, S, __VA_ARGS__)
// clang-format on
