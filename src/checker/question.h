/* One P, R, S, E or A in the solvers' terms: which solver answers it, and from what sets. This is
 * where W, R, G, `keep` and `enforce` get their meaning. */
#ifndef LW_CHECKER_QUESTION_H
#define LW_CHECKER_QUESTION_H

#include "checker/evaluate.h"
#include "solvers/bounded.h"

/* What a study adds to the outermost operator of a requirement. */
typedef struct {
    uint32_t keep_count, enforce_count;
    const lw_expr *const *keeps;
    const lw_expr *const *enforces;
} lw_limits;

typedef enum { LW_QUESTION_UNBOUNDED, LW_QUESTION_BOUNDED, LW_QUESTION_PRODUCT } lw_question_kind;

/* Which end of the operator's value is meant, where a nested operator is undecided in some states.
 * Those are then read in the way that makes the value least, or greatest. */
typedef enum { LW_SIDE_LOWER, LW_SIDE_UPPER } lw_value_side;

/* The checker owns its sets and rewards, until it is next trimmed. */
typedef struct {
    lw_eval_context eval;
    const lw_expr *expr;
    const lw_expr
        *path;    /* the operand; unless it takes an automaton, without negations around it */
    bool negated; /* an odd number of those was taken off */
    lw_limits limits;
    lw_value_side side;
    bool undecided_atoms; /* the two sides differ */
    bool unknowable;      /* no reading of the undecided states bounds the value */

    lw_question_kind kind;
    bool counts_rewards; /* its product is with counters of rewards, and not with an automaton */
    lw_direction direction;
    lw_breach breach;
    lw_measure measure; /* of LW_QUESTION_UNBOUNDED; also says whether an until is negated */
    lw_bounded_measure bounded; /* of LW_QUESTION_BOUNDED */
    const lw_rewards *rewards, *clock;
    uint32_t structure; /* of `rewards` */
    lw_number from, to; /* see lw_question_window */
    bool no_deadline, from_strict, to_strict;

    /* Its `keep` also leaves out the states that `enforce` leaves without a choice. An automaton
     * has only `keep`, and works out the rest for itself. */
    lw_variant sets;
    const lw_set *kept, *enforced; /* where all the conditions hold; NULL if there are none */
    const lw_set *viable;          /* where `enforce` leaves a choice; NULL for all, or a product */

    /* NULL, or what its controller has decided already. Only controllers/synthesis.h reads it. */
    const struct lw_decisions *decisions;
} lw_question;

/* `limits` may be NULL. Clear the question whatever happens. */
bool lw_question_init(lw_question *question, const lw_eval_context *eval, const lw_expr *expr,
                      const lw_limits *limits, lw_value_side side, lw_error *err);
void lw_question_clear(lw_question *question);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_question, lw_question_clear)

/* The last step of lw_question_init: fills `sets`, `kept`, `enforced` and `viable`. */
bool lw_question_find_sets(lw_question *question, lw_error *err);

/* Whether `expr` is a P, R or S; and whether its threshold is a ceiling. */
bool lw_is_quantitative(const lw_expr *expr);
bool lw_is_ceiling(const lw_expr *expr);

/* Fails if there are limits, and they mean nothing for this requirement. */
bool lw_limits_check(const lw_limits *limits, const lw_expr *requirement, lw_error *err);

/* Together with the window these identify a question: the first all but its rewards and limits. */
void lw_question_key_path(const lw_question *question, lw_key *key);
void lw_question_key_rewards(const lw_question *question, lw_key *key);
void lw_question_key_limits(const lw_question *question, lw_key *key);

/* Of LW_QUESTION_BOUNDED. The window borrows from the question. A window of steps is never strict.
 * The query has the question's variant, and lacks only the windows and the wanted states. */
lw_window lw_question_window(const lw_question *question);
lw_bounded_query lw_question_query(const lw_question *question);

/* The reward structure that its bound measures, or LW_NONE. */
uint32_t lw_question_clock_structure(const lw_question *question);

/* Whether its bounds count steps, and whether its window opens after the first state. */
bool lw_question_counts_steps(const lw_question *question);
bool lw_question_has_lower_bound(const lw_question *question);

/* The states of an atom of the path, as the question's side reads them. The checker owns them. */
const lw_set *lw_question_atom(const lw_question *question, const lw_expr *atom, lw_error *err);

/* Not of a product: the operands of the path, either of which may be NULL. And for 64 states: turns
 * where those hold (everywhere, for a missing first one) into `stay` and `goal`. */
void lw_question_atoms(const lw_question *question, const lw_expr **first, const lw_expr **last);
void lw_question_read_atoms(const lw_question *question, uint64_t *stay, uint64_t *goal);

/* The states that settle the path whenever a run comes to them; not of a product. Release with
 * lw_free. */
lw_set *lw_question_terminal_states(const lw_question *question, lw_error *err);

/* How a formula moves as one of its operands grows or becomes true. The bits combine. */
typedef enum { LW_NEITHER_WAY, LW_SAME_WAY, LW_OPPOSITE_WAY, LW_BOTH_WAYS } lw_polarity;

static inline lw_polarity lw_polarity_flip(lw_polarity polarity)
{
    return (lw_polarity)((polarity & LW_SAME_WAY) << 1 | (polarity & LW_OPPOSITE_WAY) >> 1);
}

/* `outer` is how the whole moves with `expr`. */
lw_polarity lw_operand_polarity(const lw_expr *expr, uint32_t operand, lw_polarity outer);

#endif
