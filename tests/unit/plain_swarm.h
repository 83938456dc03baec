/* A random swarm with faults, and a naive checker of it that tells all agents apart. It shares no
 * code with the library: modules are tables, and the library reads them as text. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A module has one variable, `x` in [0..2]. A local state is x + 3 * injected + 6 * faulty. */
enum { PLAIN_VALUES = 3, PLAIN_LOCALS = 12, PLAIN_ROLES = 2, PLAIN_ENVIRONMENT = PLAIN_ROLES };
/* Two actions of each kind: asynchronous, with the environment, and global. */
enum { PLAIN_ACTIONS = 6, PLAIN_MOST_AGENTS = 4 };

typedef struct {
    int role_count;
    /* The local states that each can move to, as one bit each. */
    unsigned moves[PLAIN_ROLES + 1][PLAIN_LOCALS][PLAIN_ACTIONS];
    bool fallible[PLAIN_ROLES + 1];
    GString *model, *faults;
} plain_swarm;

plain_swarm *plain_swarm_new(GRand *random);
void plain_swarm_free(plain_swarm *swarm);

/* A state has four bits per process, with the environment first. */
static inline int plain_local(unsigned state, int process)
{
    return (int)(state >> 4 * process & 15);
}

typedef struct {
    guint target;
    int action;
    unsigned movers; /* processes, as one bit each */
} plain_edge;

typedef struct {
    int process_count;
    int roles[PLAIN_MOST_AGENTS + 1];
    guint initial_count;
    GArray *states;   /* the initial ones first */
    GPtrArray *edges; /* an array per state; a deadlock has a loop with no movers */
} plain_product;

plain_product *plain_product_new(const plain_swarm *swarm, const unsigned *sizes, unsigned faulty);
void plain_product_free(plain_product *product);

typedef enum { PLAIN_ATOM, PLAIN_AND, PLAIN_OR, PLAIN_KNOWS, PLAIN_UNTIL, PLAIN_RELEASE } plain_op;

typedef struct plain_formula {
    plain_op op;
    int kind, value; /* of an atom */
    struct plain_formula *left, *right;
} plain_formula;

/* Appends its text. The index `i` is the first agent of the first role. */
plain_formula *plain_formula_new(GRand *random, int depth, bool indexed, GString *text);
void plain_formula_free(plain_formula *formula);

/* Whether it holds in every initial state. */
bool plain_holds(const plain_product *product, const plain_formula *formula);
