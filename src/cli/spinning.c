/* GCC's idle threads spin for milliseconds, which makes a run on a busy machine several times
 * slower. Its OpenMP library takes the limit only from the environment, as it starts. The program
 * links that library statically, so that this runs first. */
#include <stdlib.h>

__attribute__((constructor(101))) static void limit_spinning(void)
{
    if (!getenv("OMP_WAIT_POLICY"))
        setenv("GOMP_SPINCOUNT", "10000", 0);
}
