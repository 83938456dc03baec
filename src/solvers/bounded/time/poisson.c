#include "solvers/bounded/time/poisson.h"

#include <math.h>

lw_poisson lw_poisson_new(double mean, bool cumulative)
{
    /* By Chernoff's and Bernstein's inequalities, each tail is below exp(-720). */
    return (lw_poisson){.mean = mean,
                        .cumulative = cumulative,
                        .first = fmax(floor(mean - 38 * sqrt(mean)), 0),
                        .last = ceil(mean + 241 + 38 * sqrt(mean + 40))};
}

static void sum_rests(lw_poisson_term *table, size_t count)
{
    table[count - 1].rest = 0;
    for (size_t i = count - 1; i > 0; i--)
        table[i - 1].rest = table[i].rest + table[i].weight;
}

/* Outwards from the mode, and then normalised, as Fox and Glynn (1988) do. */
static void fill_table(const lw_poisson *poisson, size_t count)
{
    lw_poisson_term *table = poisson->table;
    size_t mode = (size_t)(floor(poisson->mean) - poisson->first);
    table[mode].weight = 0x1p500;
    for (size_t i = mode; i > 0; i--)
        table[i - 1].weight = table[i].weight * ((poisson->first + (double)i) / poisson->mean);
    for (size_t i = mode + 1; i < count; i++)
        table[i].weight = table[i - 1].weight * (poisson->mean / (poisson->first + (double)i));
    sum_rests(table, count);
    double total = table[0].weight + table[0].rest;
    for (size_t i = 0; i < count; i++)
        table[i].weight = (poisson->cumulative ? table[i].rest : table[i].weight) / total;
    sum_rests(table, count);
}

bool lw_poisson_at(lw_context *context, lw_poisson *poisson, double step, lw_poisson_term *term,
                   lw_error *err)
{
    if (step < poisson->first) {
        *term = poisson->cumulative ? (lw_poisson_term){1, poisson->mean - step - 1}
                                    : (lw_poisson_term){0, 1};
        return true;
    }
    if (!poisson->table) {
        size_t count = (size_t)(poisson->last - poisson->first) + 1;
        if (!LW_RESERVE(context, poisson->table, count, err))
            return false;
        fill_table(poisson, count);
    }
    *term = poisson->table[(size_t)(step - poisson->first)];
    return true;
}

double lw_poisson_operations(const lw_poisson *poisson, double step)
{
    if (step < poisson->first)
        return 4 * poisson->mean / (poisson->mean - step - 1);
    /* Four for each ratio, in a term and in the total, and one for each addition in three sums. */
    return 11 * (poisson->last - poisson->first + 1);
}
