/* GCC's idle threads spin for milliseconds, which makes a run on a busy machine several times
 * slower. libgomp takes the limit only from getenv, as it is loaded, which is before the program
 * could call setenv. So the program has its own getenv, which gives that variable a default. */
#include <glib.h>
#include <stdlib.h>
#include <unistd.h>

char *getenv(const char *name)
{
    const char *value = g_environ_getenv(environ, name);
    if (!value && g_str_equal(name, "GOMP_SPINCOUNT") &&
        !g_environ_getenv(environ, "OMP_WAIT_POLICY"))
        value = "10000";
    return (char *)value;
}
