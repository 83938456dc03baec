#include "base/floats.h"

#include <float.h>

#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || (defined(__GCC_IEC_559) && !__GCC_IEC_559)
#error "leeway's bounds need IEEE 754 arithmetic: compile it without -ffast-math and its parts"
#endif
#if FLT_EVAL_METHOD == 2 || FLT_EVAL_METHOD < 0
#error "leeway's bounds need doubles without excess precision: on x86, use -msse2 -mfpmath=sse"
#endif

static bool rounds_by_default(void)
{
    volatile double least = DBL_MIN, half = least / 2;
    return half * 2 == least && fegetround() == FE_TONEAREST;
}

/* OpenMP keeps its threads between regions, each with the environment that it was started in. */
static void set_environment(const fenv_t *environment, int threads)
{
    if (threads > 1) {
#pragma omp parallel num_threads(threads)
        fesetenv(environment);
    }
    fesetenv(environment);
}

lw_float_scope lw_float_scope_enter(const lw_context *context)
{
    lw_float_scope scope;
    feholdexcept(&scope.callers);
    scope.threads = context && !rounds_by_default() ? lw_threads(context) : 1;
    set_environment(FE_DFL_ENV, scope.threads);
    return scope;
}

void lw_float_scope_leave(const lw_float_scope *scope)
{
    set_environment(&scope->callers, scope->threads);
}
