#include "solvers/bounded/steps/stepper.h"

#include <glib.h>

#include "base/jobs.h"

enum {
    EXACT_BITS = 53,
    DYADIC_TABLE_LIMIT = 4096, /* weights; more are not worth examining */
    PARALLEL_PAGES = 4,
};

/* What is learnt from each page while its rows are at hand. */
typedef struct {
    lw_stepper *stepper;
    uint64_t stop_period;  /* the gcd of the gaps between stops; 1 to look for no period */
    uint32_t *depth;       /* of each row; NULL to look for no period */
    uint64_t *page_period; /* 0 for any */
    uint8_t *row_bits;     /* the most binary digits of a weight; NULL if that is of no use */
    uint8_t weight_bits[DYADIC_TABLE_LIMIT];
} survey;

static uint64_t gcd(uint64_t a, uint64_t b)
{
    return b ? gcd(b, a % b) : a;
}

static size_t width_of(const lw_stepper *stepper)
{
    return stepper->kernel.clamps ? LW_BOUNDED_LANES : 1;
}

/* The binary digits of a probability, or more than EXACT_BITS. */
static uint8_t fraction_bits(const lw_number *weight)
{
    mpz_srcptr denominator = mpq_denref(weight->value);
    size_t bits = mpz_sizeinbase(denominator, 2) - 1;
    bool dyadic = !weight->irrational && mpz_scan1(denominator, 0) == bits;
    return dyadic && bits <= EXACT_BITS ? (uint8_t)bits : EXACT_BITS + 1;
}

static bool plan_survey(survey *s, lw_error *err)
{
    const lw_subproblem *part = s->stepper->part;
    const lw_bounded_pass *phase = part->phase;
    const lw_bounded_query *query = phase->query;
    s->stop_period = 0;
    for (size_t i = 0; i < phase->stop_count && s->stop_period != 1; i++)
        s->stop_period =
            gcd(s->stop_period, s->stepper->last_step - (uint64_t)phase->stops[i].amount);
    if (s->stop_period != 1 &&
        !(LW_RESERVE(part->context, s->depth, part->row_count, err) &&
          LW_RESERVE(part->context, s->page_period, lw_page_count(part), err)))
        return false;
    for (uint32_t d = 0; s->depth && d < part->layer_count; d++)
        for (size_t row = part->first_of_layer[d], end = part->first_of_layer[d + 1]; row < end;
             row++)
            s->depth[row] = d;

    uint32_t count = lw_weights_count(query->weights);
    if (query->repeatable || lw_measure_is_reward(query->measure) || phase->terminal ||
        count > DYADIC_TABLE_LIMIT)
        return true;
    for (uint32_t i = 0; i < count; i++)
        s->weight_bits[i] = fraction_bits(lw_weights_exact(query->weights, i));
    return LW_RESERVE(part->context, s->row_bits, part->row_count, err);
}

/* The gcd of the stops' period and of the depth that each entry of the rows leads back. */
static uint64_t find_period(const survey *s, const lw_submatrix *slab, uint32_t row, uint32_t end)
{
    uint64_t period = s->stop_period;
    for (uint32_t to; row < end && period != 1; row = to) {
        uint32_t d = s->depth[row], deeper = s->stepper->part->first_of_layer[d + 1];
        uint32_t known = LW_NONE;
        to = MIN(deeper, end);
        for (uint32_t e = lw_submatrix_first_entry(slab, row),
                      last = lw_submatrix_first_entry(slab, to);
             e < last; e++) {
            uint32_t target = slab->rows.target[e];
            if (target < LW_FIRST_ROW || target >= deeper || s->depth[target] == known)
                continue;
            known = s->depth[target];
            period = gcd(d + 1 - known, period);
        }
    }
    return period;
}

static void survey_page(const survey *s, size_t page, const lw_submatrix *slab)
{
    uint32_t first = MAX(page * LW_PAGE_ROWS, LW_FIRST_ROW);
    uint32_t end = lw_page_end(s->stepper->part, page);
    lw_worklist_note(&s->stepper->worklist, page, slab);
    if (s->depth)
        s->page_period[page] = find_period(s, slab, first, end);
    for (uint32_t row = first; s->row_bits && row < end; row++)
        for (uint32_t e = lw_submatrix_first_entry(slab, row);
             e < lw_submatrix_first_entry(slab, row + 1); e++)
            s->row_bits[row] = MAX(s->row_bits[row], s->weight_bits[slab->rows.weight[e]]);
}

/* Bands are written from one small slab at a time, so the rows are never held twice. */
static bool lay_out_page(void *user, size_t page, lw_error *err)
{
    const survey *s = user;
    const lw_kernel *kernel = &s->stepper->kernel;
    if (kernel->clamps) {
        survey_page(s, page, &kernel->slab);
        return true;
    }
    lw_submatrix slab;
    bool ok = lw_submatrix_build(kernel->part, (uint32_t)page * LW_PAGE_ROWS,
                                 lw_page_end(kernel->part, page), &slab, err) &&
              lw_ellpack_write_page(&kernel->bands, page, &slab, err);
    if (ok)
        survey_page(s, page, &slab);
    lw_submatrix_clear(&slab);
    return ok;
}

static bool conclude_survey(const survey *s, lw_error *err)
{
    lw_stepper *stepper = s->stepper;
    const lw_subproblem *part = stepper->part;
    uint64_t period = s->stop_period;
    for (size_t page = 0; s->depth && page < lw_page_count(part); page++)
        period = gcd(s->page_period[page], period);
    stepper->period = period ? period : (uint64_t)part->layer_count + 1;
    if (!s->row_bits)
        return true;
    if (!LW_RESERVE(part->context, stepper->class_bits, stepper->period, err))
        return false;
    for (uint32_t d = 0; d < part->layer_count; d++) {
        uint8_t most = stepper->class_bits[d % stepper->period];
        for (uint32_t row = part->first_of_layer[d]; row < part->first_of_layer[d + 1]; row++)
            most = MAX(most, s->row_bits[row]);
        stepper->class_bits[d % stepper->period] = most;
    }
    return true;
}

static bool start_kernel(lw_kernel *kernel, lw_error *err)
{
    const lw_subproblem *part = kernel->part;
    if (!part->fixed)
        return lw_ellpack_init(&kernel->bands, part, err);
    if (!LW_RESERVE(part->context, kernel->clamps, 1, err))
        return false;
    lw_lane_clamps_init(kernel->clamps, part->full);
    return lw_submatrix_build(part, 0, part->row_count, &kernel->slab, err);
}

static bool lay_out(lw_stepper *stepper, bool to_stops, lw_error *err)
{
    const lw_subproblem *part = stepper->part;
    size_t pages = lw_page_count(part);
    survey s = {.stepper = stepper, .stop_period = 1};
    bool ok = lw_worklist_init(&stepper->worklist, part, err) &&
              start_kernel(&stepper->kernel, err) && (!to_stops || plan_survey(&s, err)) &&
              lw_run_jobs(part->context, pages, pages >= PARALLEL_PAGES, lay_out_page, &s, err) &&
              conclude_survey(&s, err);
    lw_free(s.depth);
    lw_free(s.page_period);
    lw_free(s.row_bits);
    return ok;
}

static bool start_values(lw_stepper *stepper, lw_error *err)
{
    const lw_subproblem *part = stepper->part;
    size_t width = width_of(stepper), count = width * lw_round_to_slices(part->row_count);
    stepper->values = LW_NEW(part->context, double, count, err);
    if (!stepper->values)
        return false;
    stepper->previous =
        stepper->period > 1 ? stepper->values : LW_NEW(part->context, double, count, err);
    if (!stepper->previous)
        return false;
    bool blank = !part->phase->terminal && lw_subproblem_terminal(part, LW_FIRST_ROW) == 0;
    for (uint32_t row = 0; row < (blank ? LW_FIRST_ROW : part->row_count); row++) {
        double value = lw_subproblem_terminal(part, row);
        for (size_t at = row * width; at < (row + 1) * width; at++)
            stepper->values[at] = stepper->previous[at] = value;
    }
    return true;
}

bool lw_stepper_init(lw_stepper *stepper, lw_subproblem *part, bool to_stops, lw_error *err)
{
    const lw_bounded_pass *phase = part->phase;
    *stepper = (lw_stepper){
        .part = part,
        .kernel.part = part,
        .last_step = to_stops ? (uint64_t)phase->stops[phase->stop_count - 1].amount : UINT64_MAX,
        .step_operations = part->widest + 2.0};
    if (!lay_out(stepper, to_stops, err))
        return false;
    lw_subproblem_forget_states(part);
    return start_values(stepper, err);
}

void lw_stepper_clear(lw_stepper *stepper)
{
    if (stepper->previous != stepper->values)
        lw_free(stepper->previous);
    lw_free(stepper->values);
    lw_free(stepper->class_bits);
    lw_free(stepper->limit);
    lw_worklist_clear(&stepper->worklist);
    lw_ellpack_clear(&stepper->kernel.bands);
    lw_submatrix_clear(&stepper->kernel.slab);
    lw_free(stepper->kernel.clamps);
}

static void queue_needed_rows(lw_stepper *stepper)
{
    const lw_subproblem *part = stepper->part;
    const uint32_t *first = part->first_of_layer;
    uint64_t left = stepper->last_step - stepper->steps;
    uint64_t layers = left < part->layer_count ? left + 1 : part->layer_count;
    uint64_t since = stepper->steps <= stepper->period ? 0 : stepper->steps - 1;
    if (stepper->period == 1) {
        lw_worklist_add(&stepper->worklist, LW_FIRST_ROW, first[layers], since);
        return;
    }
    for (uint64_t d = left % stepper->period; d < layers; d += stepper->period)
        lw_worklist_add(&stepper->worklist, first[d], first[d + 1], since);
}

bool lw_stepper_step(lw_stepper *stepper, lw_error *err)
{
    double *before = stepper->values;
    stepper->values = stepper->previous;
    stepper->previous = before;
    stepper->kernel.arrays = (lw_step_arrays){before, before, stepper->values, NULL};
    stepper->steps++;
    queue_needed_rows(stepper);
    lw_worklist_run(&stepper->worklist, &stepper->kernel, stepper->steps);
    if (stepper->class_bits)
        stepper->fraction_bits +=
            stepper->class_bits[(stepper->last_step - stepper->steps) % stepper->period];
    return lw_keep_going(stepper->part->context, err);
}

lw_rounding lw_stepper_rounding(const lw_stepper *stepper, double steps)
{
    if (stepper->class_bits && stepper->fraction_bits <= EXACT_BITS)
        return (lw_rounding){0, 0};
    return lw_subproblem_rounding(stepper->part, steps * stepper->step_operations, steps);
}

void lw_stepper_read(const lw_stepper *stepper, int lane, double steps, lw_bounds *values)
{
    const lw_subproblem part = *stepper->part;
    lw_rounding rounding = lw_stepper_rounding(stepper, steps);
    size_t width = width_of(stepper);
    bool bare = part.model->rates && stepper->steps > 0;
    for (size_t i = 0; i < part.wanted_count; i++) {
        double value = stepper->values[part.wanted_row[i] * width + lane];
        value = part.wanted_fixed[i].zero >> lane & 1 ? 0 : value;
        value = part.wanted_fixed[i].full >> lane & 1 ? part.full : value;
        bool summed = bare && part.wanted_row[i] >= LW_FIRST_ROW;
        values[i] = summed ? lw_subproblem_widen(&part, value, rounding)
                           : lw_subproblem_bounds(&part, value, rounding);
    }
}
