#include "base/machine.h"

#include <glib.h>
#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define CGROUP_ROOT "/sys/fs/cgroup"
#define THREAD_HEAP_BYTES 0x1p26 /* of addresses, which glibc sets aside for each thread */

/* A cgroup v2 limit is "max", "AMOUNT" or "AMOUNT PERIOD". */
static double read_limit(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(CGROUP_ROOT, folder, name, NULL);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return INFINITY;
    char *rest;
    double amount = g_ascii_strtod(text, &rest);
    double period = g_ascii_strtod(rest, NULL);
    if (amount <= 0)
        return INFINITY;
    return period > 0 ? amount / period : amount;
}

/* The tightest limit on this process's cgroup and on those above it. */
static double cgroup_limit(const char *name)
{
    g_autofree char *text = NULL;
    double limit = read_limit("/", name);
    char *folder = NULL;
    if (g_file_get_contents("/proc/self/cgroup", &text, NULL, NULL))
        folder = strstr(text, "0::/");
    if (!folder)
        return limit;
    folder += strlen("0::");
    folder[strcspn(folder, "\n")] = '\0';
    for (char *slash; strlen(folder) > 1 && (slash = strrchr(folder, '/')); *slash = '\0')
        limit = fmin(limit, read_limit(folder, name));
    return limit;
}

static double address_space_left(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return INFINITY;
    g_autofree char *text = NULL;
    double pages =
        g_file_get_contents("/proc/self/statm", &text, NULL, NULL) ? g_ascii_strtod(text, NULL) : 0;
    return fmax((double)limit.rlim_cur - pages * (double)sysconf(_SC_PAGESIZE), 0);
}

static double address_space_per_thread(void)
{
    pthread_attr_t defaults;
    size_t stack = 0;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(&defaults, &stack);
    pthread_attr_destroy(&defaults);
    return (double)stack + THREAD_HEAP_BYTES;
}

int lw_machine_most_threads(void)
{
    return (int)fmin(1 + address_space_left() / 4 / address_space_per_thread(), INT_MAX);
}

int lw_machine_cores(void)
{
    double cores = fmin(omp_get_max_threads(), ceil(cgroup_limit("cpu.max")));
    return (int)fmin(cores, lw_machine_most_threads());
}

size_t lw_machine_memory(void)
{
    double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double addresses = address_space_left() - (lw_machine_cores() - 1) * address_space_per_thread();
    return (size_t)(0.9 * fmin(fmin(installed, cgroup_limit("memory.max")), addresses));
}
