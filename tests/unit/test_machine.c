/* The limits of cgroups, read from a copy of their file system. */
#include <glib.h>
#include <glib/gstdio.h>
#include <math.h>

#include "base/file.h"
#include "base/machine.h"
#include "suite.h"

#define NO_V1_LIMIT "9223372036854771712\n"

static const struct {
    const char *membership;
    struct {
        const char *path, *text;
    } files[7];
    lw_cgroup_limits limits;
} cases[] = {
    /* Version 2, where a parent is tighter. */
    {"0::/job/step\n",
     {{"job/memory.max", "1000\n"},
      {"job/cpu.max", "max 100000\n"},
      {"job/step/memory.max", "max\n"},
      {"job/step/cpu.max", "150000 100000\n"}},
     {1.5, 1000}},
    /* Version 1 beside an empty version 2, with another path for each controller. */
    {"5:memory:/slurm/job:7\n4:cpuacct,cpu:/batch\n3:cpuset:/other\n1:name=systemd:/\n0::/\n",
     {{"memory/memory.limit_in_bytes", NO_V1_LIMIT},
      {"memory/slurm/job:7/memory.limit_in_bytes", "2000\n"},
      {"memory/batch/memory.limit_in_bytes", "1\n"},
      {"cpu/batch/cpu.cfs_quota_us", "150000\n"},
      {"cpu/batch/cpu.cfs_period_us", "50000\n"}},
     {3, 2000}},
    /* A container of version 1, which sees its own cgroup at the top. */
    {"5:memory:/docker/abc\n4:cpu,cpuacct:/docker/abc\n",
     {{"memory/memory.limit_in_bytes", "3000\n"},
      {"cpu/cpu.cfs_quota_us", "-1\n"},
      {"cpu/cpu.cfs_period_us", "100000\n"}},
     {INFINITY, 3000}},
    {"0::/\n", {{"memory.max", "4000\n"}}, {INFINITY, 4000}},
    {"", {{0}}, {INFINITY, INFINITY}},
};

static void remove_tree(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        remove_tree(inner);
    }
    g_remove(path);
}

static void write_file(const char *folder, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    lw_error err;
    assert_ok(lw_file_write(path, text, strlen(text), &err), &err);
}

START_TEST(the_tightest_limit_counts)
{
    g_autofree char *mount = g_dir_make_tmp(NULL, NULL);
    g_autofree char *membership = g_build_filename(mount, "self", NULL);
    write_file(mount, "self", cases[_i].membership);
    for (size_t i = 0; cases[_i].files[i].path; i++)
        write_file(mount, cases[_i].files[i].path, cases[_i].files[i].text);
    lw_cgroup_limits limits = lw_cgroup_limits_read(membership, mount);
    remove_tree(mount);
    ck_assert_msg(limits.cores == cases[_i].limits.cores && limits.bytes == cases[_i].limits.bytes,
                  "%g cores and %g bytes", limits.cores, limits.bytes);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_tightest_limit_counts, 0, G_N_ELEMENTS(cases));
}
