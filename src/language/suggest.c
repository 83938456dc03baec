#include "language/suggest.h"

#include <glib.h>
#include <string.h>

#define LONGEST_NAME 64

/* Insertions, deletions, replacements and swaps of neighbours. Case is free. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    uint8_t cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            bool differ = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
            int gap = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            int least = MIN(gap, cost[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                least = MIN(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = least;
        }
    }
    return cost[a_length][b_length];
}

bool lw_suggest(lw_error *err, const char *name, const char *const *names, size_t count)
{
    size_t length = strlen(name);
    size_t least = MIN(length / 3, 3);
    const char *best = NULL;
    for (size_t i = 0; i < count && length <= LONGEST_NAME; i++) {
        if (!names[i] || strlen(names[i]) > LONGEST_NAME)
            continue;
        size_t distance = edit_distance(name, length, names[i], strlen(names[i]));
        if (distance < least || (distance == least && (!best || strcmp(names[i], best) < 0))) {
            least = distance;
            best = names[i];
        }
    }
    return best ? lw_error_append(err, "; did you mean '%s'?", best) : false;
}
