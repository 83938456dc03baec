#include "base/machine.h"

#include <glib.h>
#include <math.h>
#include <omp.h>
#include <string.h>
#include <unistd.h>

#define CGROUP_ROOT "/sys/fs/cgroup"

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

int lw_machine_cores(void)
{
    return (int)fmin(omp_get_max_threads(), ceil(cgroup_limit("cpu.max")));
}

size_t lw_machine_memory(void)
{
    double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return (size_t)(0.9 * fmin(installed, cgroup_limit("memory.max")));
}
