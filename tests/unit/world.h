/* Lattices with made-up values, and an oracle for them. */
#pragma once

#include "leeway/oracle.h"
#include "study/lattice/lattice.h"

#define MOST_AXES 7 /* five attributes, a scenario and a `forall` */
#define MOST_VALUES 40
#define MOST_REQUIREMENTS 2

typedef enum { SMOOTH, PLATEAUS, CLIFF, BOOLEAN, SHAPES } shape;

/* A requirement's value is a function of the sum of a term per axis. */
typedef struct {
    shape form;
    bool at_most;
    double threshold;
    double term[MOST_AXES][MOST_VALUES];
} requirement;

typedef struct {
    lw_lattice *lattice;
    requirement requirements[MOST_REQUIREMENTS];
    double blur; /* a value so near its threshold is undecided */
    lw_oracle oracle;
    size_t asked;
} world;

lw_outcome outcome_at(const world *w, size_t r, const uint32_t *point, bool verdict_only);
lw_axis *add_axis(world *w, lw_axis_role role, int size);
world *empty_world(void);
world *random_world(uint32_t seed);
/* Two axes of MOST_VALUES values, and a smooth value. */
world *smooth_world(lw_ground ground);
void free_world(world *w);
