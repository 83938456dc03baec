/* Choosing the vector instructions at run time. */
#pragma once

/* Compiles a static function once per instruction set; the loader picks the widest that the
 * processor has. Its helpers must be LW_INLINE to be compiled along with it. */
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12 && !defined(__SANITIZE_THREAD__)
#define LW_SIMD __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define LW_SIMD
#endif

#define LW_INLINE static inline __attribute__((always_inline))
