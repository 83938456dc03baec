#include <glib.h>

#include "base/intern.h"
#include "suite.h"

enum { KEYS = 600 };

typedef struct {
    const uint32_t *items;
    uint32_t wanted;
} key;

static bool is_item(const void *user, uint32_t number)
{
    const key *sought = user;
    return sought->items[number] == sought->wanted;
}

/* Many keys share a hash, and their probe sequences run past the end of the table. */
static uint32_t poor_hash(uint32_t item)
{
    return item % 37 * 3 - 50;
}

static uint32_t find_by_scan(const uint32_t *items, uint32_t count, uint32_t wanted)
{
    for (uint32_t i = 0; i < count; i++)
        if (items[i] == wanted)
            return i;
    return LW_NOT_INTERNED;
}

START_TEST(a_table_agrees_with_a_scan_as_it_grows_and_is_truncated)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    size_t budget = lw_memory_left(test_context);
    lw_intern_table table = {0};
    uint32_t items[KEYS], count = 0;
    lw_error err;
    for (int step = 1; step <= 20000; step++) {
        uint32_t item = g_rand_int_range(random, 0, KEYS);
        uint32_t found = lw_intern_find(&table, poor_hash(item), is_item, &(key){items, item});
        ck_assert_uint_eq(found, find_by_scan(items, count, item));
        if (found == LW_NOT_INTERNED) {
            assert_ok(lw_intern_reserve(test_context, &table, count + 1, &err), &err);
            items[count] = item;
            lw_intern_add(&table, poor_hash(item), count++);
        }
        if (step % 500 == 0) {
            count = g_rand_int_range(random, 0, (int)count + 1);
            lw_intern_truncate(&table, count);
        }
        ck_assert_uint_eq(table.count, count);
    }
    lw_intern_clear(&table);
    ck_assert_uint_eq(lw_memory_left(test_context), budget);
}
END_TEST

START_TEST(a_table_outlives_a_refusal_by_the_memory_budget)
{
    lw_intern_table table = {0};
    uint32_t item = 7;
    lw_error err;
    assert_ok(lw_intern_reserve(test_context, &table, 1, &err), &err);
    lw_intern_add(&table, poor_hash(item), 0);
    size_t rest = lw_memory_left(test_context) - 1000;
    assert_ok(lw_memory_charge(test_context, rest, &err), &err);
    ck_assert(!lw_intern_reserve(test_context, &table, 1000, &err));
    assert_error(&err, LW_UNSUPPORTED, "memory");
    ck_assert_uint_eq(lw_intern_find(&table, poor_hash(item), is_item, &(key){&item, item}), 0);
    lw_memory_refund(test_context, rest);
    lw_intern_clear(&table);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_table_agrees_with_a_scan_as_it_grows_and_is_truncated);
    tcase_add_test(tests, a_table_outlives_a_refusal_by_the_memory_budget);
}
