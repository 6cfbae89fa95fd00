/* A loop that is written out, so that an array of vectors can live in registers. Its count is at most 16, and
 * is a constant once the function is inlined. */
#pragma once

#ifdef __clang__ /* which would follow GCC's pragma before it knows the count, and leave a loop */
#  define UNROLL_PRAGMA _Pragma("clang loop unroll(full)")
#elif defined(__SANITIZE_ADDRESS__) /* which would take long to compile its checks */
#  define UNROLL_PRAGMA
#else
#  define UNROLL_PRAGMA _Pragma("GCC unroll 16")
#endif

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the index
#define UNROLLED(index, count) UNROLL_PRAGMA for (int index = 0; index < (count); index++)
