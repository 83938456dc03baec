#include "search/surrogate/surrogate.h"

#include <glib.h>
#include <gsl/gsl_cdf.h>
#include <math.h>

#include "search/surrogate/gp.h"
#include "search/surrogate/score.h"

/* Length scales, as shares of an axis: their bounds, and the spread of their logarithm's prior. */
#define SHORTEST 0.01
#define LONGEST 16
#define PRIOR_SPREAD 1.5

/* They are fitted in steps of a factor, to a few patches, each time the samples have grown. */
#define STRETCH 1.6
#define FITTED_PATCHES 4
#define REFIT_GROWTH 1.3

/* A patch has so many samples, and as many again per axis. It serves within this share of the
 * squared distance to the furthest. */
#define SAMPLES_PER_AXIS 8
#define REACH 0.1

/* Past so many samples they are dense, and fewer predict as well at a fraction of the cost. */
#define DENSE_FROM 1000
#define DENSE_SAMPLES_PER_AXIS 3

/* The score of about 1000 times the threshold's odds or value, which is surely far from it. */
#define FAR_SCORE 7.0

/* Scores that differ by less than this share are on one plateau. */
#define PLATEAU 0.04

/* If it is misled at more than this share of the samples, it is relied on nowhere. */
#define MOST_MISLED 0.25

/* Errors have heavier tails than the process says, as no model is quite as smooth as its kernel,
 * and they are greater if it was misled at one of the nearest samples. */
#define DEGREES_OF_FREEDOM 3
#define CLIFF_NEIGHBOURS 4
#define CLIFF_WIDENING 2
#define LEAST_DOUBT 1e-4

/* What is known of one requirement. */
typedef struct {
    lw_value_scale scale;
    double length[LW_MAX_AXES];
    double variance; /* of the process, as last fitted */
} model;

/* A process that is conditioned on the samples nearest to a centre. */
typedef struct {
    bool fitted;
    double step[LW_MAX_AXES]; /* one rank, in length scales */
    double centre[LW_MAX_AXES];
    double reach; /* the squared distance from the centre within which it serves */
    uint32_t samples[LW_GP_SAMPLES];
    lw_gp gp;
} patch;

struct lw_surrogate {
    const lw_node_table *ledger;
    lw_kdtree samples; /* numbered as in the ledger */
    bool *misled;      /* per sample: the guide was wrong there, and learned little by it */
    uint32_t inputs;   /* the axes with more than one value */
    uint32_t next_refit, misled_count;
    model *models;
    patch *patches; /* the last one used, per requirement */
};

static uint32_t requirement_count(const lw_surrogate *guide)
{
    return guide->ledger->lattice->requirement_count;
}

/* One more than a plane needs. */
static uint32_t least_samples(const lw_surrogate *guide)
{
    return guide->inputs + 2;
}

static const lw_outcome *outcome_of(const lw_surrogate *guide, uint32_t sample,
                                    uint32_t requirement)
{
    return &lw_node_table_node(guide->ledger, sample).outcomes[requirement];
}

lw_surrogate *lw_surrogate_new(const lw_node_table *ledger, lw_error *err)
{
    lw_order order = lw_order_linking(ledger->lattice, 0);
    order.linked = LW_ALL_AXES; /* so that the tree splits no axis before the others */
    lw_surrogate *guide = g_new(lw_surrogate, 1);
    *guide = (lw_surrogate){.ledger = ledger, .samples = lw_kdtree_empty(ledger->context, &order)};
    guide->models = g_new0(model, requirement_count(guide));
    for (uint32_t i = 0; i < order.width; i++) {
        guide->inputs += order.size[i] > 1;
        for (uint32_t r = 0; r < requirement_count(guide); r++)
            guide->models[r].length[i] = 1;
    }
    guide->patches = LW_NEW(ledger->context, patch, requirement_count(guide), err);
    if (!guide->patches)
        g_clear_pointer(&guide, lw_surrogate_free);
    return guide;
}

void lw_surrogate_free(lw_surrogate *guide)
{
    if (!guide)
        return;
    lw_kdtree_clear(&guide->samples);
    lw_free(guide->misled);
    lw_free(guide->patches);
    g_free(guide->models);
    g_free(guide);
}

static void set_steps(const lw_surrogate *guide, uint32_t requirement, double *step)
{
    const lw_order *order = &guide->samples.order;
    for (uint32_t i = 0; i < order->width; i++)
        step[i] = 1 / (guide->models[requirement].length[i] * MAX(order->size[i] - 1, 1));
}

static void locate(const patch *local, const lw_ranks *node, double *x)
{
    for (uint32_t i = 0; i < local->gp.width; i++)
        x[i] = node->at[i] * local->step[i];
}

static double distance_from_centre(const patch *local, const double *x)
{
    double squared = 0;
    for (uint32_t i = 0; i < local->gp.width; i++)
        squared += (x[i] - local->centre[i]) * (x[i] - local->centre[i]);
    return squared;
}

/* A probability of 0 says only that the threshold is far. It would dominate the fit, so it counts
 * as no farther than the samples around it. */
static void tame_extremes(lw_gp *gp, lw_value_scale scale)
{
    double farthest = FAR_SCORE;
    for (uint32_t i = 0; i < gp->count; i++)
        if (!lw_score_is_extreme(scale, gp->y[i]))
            farthest = fmax(farthest, fabs(gp->y[i]));
    for (uint32_t i = 0; i < gp->count; i++)
        gp->y[i] = CLAMP(gp->y[i], -farthest, farthest);
}

static void choose_samples(const lw_surrogate *guide, uint32_t requirement, const lw_ranks *centre,
                           patch *local)
{
    const model *known = &guide->models[requirement];
    uint32_t per_axis =
        guide->samples.count < DENSE_FROM ? SAMPLES_PER_AXIS : DENSE_SAMPLES_PER_AXIS;
    uint32_t wanted = MIN(per_axis * (guide->inputs + 1), LW_GP_SAMPLES);
    lw_gp *gp = &local->gp;
    set_steps(guide, requirement, local->step);
    gp->width = guide->samples.order.width;
    gp->count = lw_kdtree_nearest(&guide->samples, centre, local->step, wanted, local->samples);
    for (uint32_t i = 0; i < gp->count; i++) {
        const lw_outcome *outcome = outcome_of(guide, local->samples[i], requirement);
        double error = lw_score_error(known->scale, outcome) / 2;
        gp->y[i] = lw_score(known->scale, outcome);
        gp->noise[i] = error * error / (known->variance > 0 ? known->variance : 1);
    }
    tame_extremes(gp, known->scale);
}

/* Fits the chosen samples with the present length scales, and returns the log likelihood. */
static double condition(const lw_surrogate *guide, uint32_t requirement, patch *local)
{
    set_steps(guide, requirement, local->step);
    for (uint32_t i = 0; i < local->gp.count; i++) {
        lw_ranks sample = lw_kdtree_item(&guide->samples, local->samples[i]);
        locate(local, &sample, local->gp.x[i]);
    }
    return lw_gp_fit(&local->gp);
}

static void fit_patch(const lw_surrogate *guide, uint32_t requirement, const lw_ranks *centre,
                      patch *local)
{
    choose_samples(guide, requirement, centre, local);
    condition(guide, requirement, local);
    locate(local, centre, local->centre);
    local->reach = local->gp.count == guide->samples.count
                       ? INFINITY
                       : distance_from_centre(local, local->gp.x[local->gp.count - 1]) * REACH;
    local->fitted = true;
}

/* The process that serves at `node`. Writes the node's coordinates in it. */
static const lw_gp *process_at(lw_surrogate *guide, uint32_t requirement, const lw_ranks *node,
                               double *x)
{
    patch *local = &guide->patches[requirement];
    locate(local, node, x);
    if (!local->fitted || distance_from_centre(local, x) > local->reach) {
        fit_patch(guide, requirement, node, local);
        locate(local, node, x);
    }
    return &local->gp;
}

static double log_posterior(const lw_surrogate *guide, uint32_t requirement, patch *patches,
                            size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += condition(guide, requirement, &patches[i]);
    for (uint32_t i = 0; i < guide->samples.order.width; i++)
        sum -= pow(log(guide->models[requirement].length[i]) / PRIOR_SPREAD, 2) / 2;
    return sum;
}

/* Stretches the length scales of some axes for as long as that makes the samples likelier. */
static void stretch(lw_surrogate *guide, uint32_t requirement, patch *patches, size_t count,
                    lw_axes axes, double factor, double *best)
{
    model *known = &guide->models[requirement];
    for (;;) {
        model before = *known;
        bool within = true;
        for (uint32_t i = 0; i < guide->samples.order.width; i++) {
            if (lw_axes_have(axes, i) && guide->samples.order.size[i] > 1)
                known->length[i] *= factor;
            within &= known->length[i] >= SHORTEST && known->length[i] <= LONGEST;
        }
        double reached = within ? log_posterior(guide, requirement, patches, count) : -INFINITY;
        if (!(reached > *best)) {
            *known = before;
            return;
        }
        *best = reached;
    }
}

/* One round of coordinate ascent. It starts from the last fit, so one is enough. */
static void fit_lengths(lw_surrogate *guide, uint32_t requirement, patch *patches)
{
    uint32_t total = guide->samples.count;
    size_t count = 0;
    do {
        /* The later samples are where the search now is. */
        lw_ranks centre =
            lw_kdtree_item(&guide->samples, total - 1 - count * total / (2 * FITTED_PATCHES));
        choose_samples(guide, requirement, &centre, &patches[count++]);
    } while (count < MIN(total / patches->gp.count, FITTED_PATCHES));

    double best = log_posterior(guide, requirement, patches, count);
    for (uint32_t i = 0; i <= guide->samples.order.width; i++) {
        lw_axes axes = i ? lw_axes_of(i - 1) : LW_ALL_AXES;
        if (i && guide->samples.order.size[i - 1] == 1)
            continue;
        double start = best;
        stretch(guide, requirement, patches, count, axes, STRETCH, &best);
        if (best == start)
            stretch(guide, requirement, patches, count, axes, 1 / STRETCH, &best);
    }
    condition(guide, requirement, patches);
    guide->models[requirement].variance = patches->gp.variance;
}

static bool refit(lw_surrogate *guide, lw_error *err)
{
    LW_AUTO patch *patches = LW_NEW(guide->ledger->context, patch, FITTED_PATCHES, err);
    if (!patches)
        return false;
    for (uint32_t r = 0; r < requirement_count(guide); r++)
        fit_lengths(guide, r, patches);
    guide->next_refit = guide->samples.count * REFIT_GROWTH + 1;
    return true;
}

/* Whether a score is much like that of the nearest sample on its side of the threshold. */
static bool is_on_plateau(const lw_surrogate *guide, uint32_t requirement, const lw_ranks *node,
                          double score)
{
    double step[LW_MAX_AXES];
    uint32_t nearest[SAMPLES_PER_AXIS];
    set_steps(guide, requirement, step);
    uint32_t count = lw_kdtree_nearest(&guide->samples, node, step, G_N_ELEMENTS(nearest), nearest);
    for (uint32_t i = 0; i < count; i++) {
        double other =
            lw_score(guide->models[requirement].scale, outcome_of(guide, nearest[i], requirement));
        if ((other < 0) == (score < 0))
            return fabs(score - other) <= fabs(score) * PLATEAU;
    }
    return false;
}

/* Whether a new sample is on a plateau that was not predicted. The guide would creep along it. */
static bool was_misled(lw_surrogate *guide, uint32_t sample)
{
    lw_node node = lw_node_table_node(guide->ledger, sample);
    lw_ranks ranks = lw_node_table_ranks(guide->ledger, sample);
    double x[LW_MAX_AXES];
    lw_value_scale scale = guide->models[node.binding].scale;
    double score = lw_score(scale, &node.outcomes[node.binding]);
    if (!is_on_plateau(guide, node.binding, &ranks, score))
        return false;
    double mean = lw_gp_mean(process_at(guide, node.binding, &ranks, x), x);
    if (lw_score_is_extreme(scale, score))
        return mean * copysign(1, score) <= FAR_SCORE / 2;
    return fabs(mean - score) >= fabs(score) / 2;
}

bool lw_surrogate_update(lw_surrogate *guide, lw_error *err)
{
    const lw_node_table *ledger = guide->ledger;
    uint32_t first = guide->samples.count;
    if (!LW_RESERVE(ledger->context, guide->misled, ledger->count, err))
        return false;
    for (uint32_t i = first; i < ledger->count && lw_surrogate_is_ready(guide); i++) {
        guide->misled[i] = was_misled(guide, i);
        guide->misled_count += guide->misled[i];
    }
    for (uint32_t i = first; i < ledger->count; i++) {
        lw_ranks node = lw_node_table_ranks(ledger, i);
        if (!lw_kdtree_add(&guide->samples, &node, err))
            return false;
        for (uint32_t r = 0; r < requirement_count(guide); r++) {
            guide->models[r].scale =
                MAX(guide->models[r].scale, lw_value_scale_for(outcome_of(guide, i, r)));
            guide->patches[r].fitted = false;
        }
    }
    return ledger->count < MAX(guide->next_refit, least_samples(guide)) || refit(guide, err);
}

bool lw_surrogate_is_ready(const lw_surrogate *guide)
{
    bool numeric = false;
    for (uint32_t r = 0; r < requirement_count(guide); r++)
        numeric |= guide->models[r].scale != LW_SCALE_VERDICT;
    return numeric && guide->samples.count >= least_samples(guide);
}

bool lw_surrogate_is_reliable(const lw_surrogate *guide, const lw_ranks *node)
{
    if (!guide->misled_count)
        return true;
    double step[LW_MAX_AXES];
    uint32_t nearest;
    set_steps(guide, 0, step);
    lw_kdtree_nearest(&guide->samples, node, step, 1, &nearest);
    return !guide->misled[nearest] && guide->misled_count <= guide->samples.count * MOST_MISLED;
}

bool lw_surrogate_expects_to_hold(lw_surrogate *guide, const lw_ranks *node)
{
    double x[LW_MAX_AXES];
    for (uint32_t r = 0; r < requirement_count(guide); r++)
        if (lw_gp_mean(process_at(guide, r, node, x), x) < 0)
            return false;
    return true;
}

/* The "straddle" of Bryan and others, "Active Learning for Identifying Function Threshold
 * Boundaries" (2005), for the requirement that is nearest to failing. */
double lw_surrogate_uncertainty(lw_surrogate *guide, const lw_ranks *node)
{
    double x[LW_MAX_AXES], least = INFINITY, doubt = 0;
    for (uint32_t r = 0; r < requirement_count(guide); r++) {
        const lw_gp *gp = process_at(guide, r, node, x);
        double mean = lw_gp_mean(gp, x);
        if (mean < least)
            doubt = 2 * lw_gp_deviation(gp, x) - fabs(mean);
        least = fmin(least, mean);
    }
    return doubt;
}

/* An axis may set the threshold, so that is interpolated too. It spoils the patch. */
static double threshold_at_centre(const lw_surrogate *guide, uint32_t requirement, patch *local)
{
    double least = INFINITY, most = -INFINITY;
    for (uint32_t i = 0; i < local->gp.count; i++) {
        local->gp.y[i] = outcome_of(guide, local->samples[i], requirement)->threshold;
        least = fmin(least, local->gp.y[i]);
        most = fmax(most, local->gp.y[i]);
    }
    lw_gp_set_values(&local->gp);
    return fmax(fmin(lw_gp_mean(&local->gp, local->centre), most), least);
}

static bool is_near_cliff(const lw_surrogate *guide, const patch *local)
{
    for (uint32_t i = 0; i < MIN(local->gp.count, CLIFF_NEIGHBOURS); i++)
        if (guide->misled[local->samples[i]])
            return true;
    return false;
}

static lw_belief believe(const lw_surrogate *guide, uint32_t requirement, const lw_ranks *node,
                         patch *local)
{
    fit_patch(guide, requirement, node, local);
    double mean = lw_gp_mean(&local->gp, local->centre);
    double deviation = lw_gp_deviation(&local->gp, local->centre);
    if (is_near_cliff(guide, local))
        deviation *= CLIFF_WIDENING;
    double threshold = threshold_at_centre(guide, requirement, local);
    lw_value_scale scale = guide->models[requirement].scale;
    bool at_most = outcome_of(guide, 0, requirement)->at_most;
    double one_end = lw_score_value(scale, mean - 2 * deviation, threshold, at_most);
    double other_end = lw_score_value(scale, mean + 2 * deviation, threshold, at_most);
    return (lw_belief){
        .probability = gsl_cdf_tdist_P(mean / deviation, DEGREES_OF_FREEDOM),
        .mean = lw_score_value(scale, mean, threshold, at_most),
        .low = fmin(one_end, other_end),
        .high = fmax(one_end, other_end),
        .requirement = requirement,
    };
}

lw_belief lw_surrogate_belief(const lw_surrogate *guide, const lw_ranks *node)
{
    g_autofree patch *local = g_new(patch, 1);
    lw_belief weakest = believe(guide, 0, node, local);
    double probability = weakest.probability;
    for (uint32_t r = 1; r < requirement_count(guide); r++) {
        lw_belief belief = believe(guide, r, node, local);
        probability *= belief.probability;
        if (belief.probability < weakest.probability)
            weakest = belief;
    }
    weakest.probability = CLAMP(probability, LEAST_DOUBT, 1 - LEAST_DOUBT);
    return weakest;
}
