/* Random PRISM text over the variables x, y, z (ints) and b (a Boolean). */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The expressions use every operator, and may overflow or have no value. */
void random_bool(GRand *random, GString *text, int depth);
void random_int(GRand *random, GString *text, int depth);

/* A model with synchronisation, a global, weights that depend on the state and on the undefined
 * constant p in (0, 1), and one reward structure. Some are wrong. Release with g_free. */
char *random_model(GRand *random);
