#include "solve/bounded/kernel.h"

void lw_lane_clamps_init(lw_lane_clamps *clamps, double full)
{
    for (int lanes = 0; lanes < 256; lanes++)
        for (int l = 0; l < LW_BOUNDED_LANES; l++) {
            clamps->floor[lanes][l] = lanes >> l & 1 ? full : 0;
            clamps->ceiling[lanes][l] = lanes >> l & 1 ? 0 : INFINITY;
        }
}

typedef enum { ANY_ROWS, WITH_MENUS, ONE_CHOICE } row_layout;

/* Constants in each copy of the loop, so that the compiler drops what that copy does not need. */
typedef struct {
    int width;
    bool maximize, probability;
    row_layout layout;
} shape;

#define EACH_LANE(l, form) _Pragma("omp simd") for (int l = 0; l < (form).width; l++) // NOLINT

LW_INLINE void read_target(const lw_kernel *kernel, const lw_subproblem *part, shape form,
                           uint32_t entry, double *value)
{
    const double *row = &kernel->before[(size_t)part->rows.target[entry] * form.width];
    if (form.width == 1) {
        *value = *row;
        return;
    }
    __builtin_prefetch(
        &kernel->before[(size_t)part->rows.target[entry + LW_SPARE_TARGETS] * form.width]);
    const double *floor = kernel->clamps->floor[part->fixed[entry].full];
    const double *ceiling = kernel->clamps->ceiling[part->fixed[entry].zero];
    EACH_LANE (l, form)
        value[l] = lw_lesser(lw_greater(row[l], floor[l]), ceiling[l]);
}

/* A probability is full only if all successors are, however the sum rounds. */
LW_INLINE void weigh_entries(const lw_kernel *kernel, const lw_subproblem *part, shape form,
                             uint32_t entry, uint32_t end, double *sum)
{
    read_target(kernel, part, form, entry, sum);
    if (entry + 1 == end)
        return;
    double least[LW_BOUNDED_LANES], value[LW_BOUNDED_LANES];
    double weight = kernel->weights[part->rows.weight[entry]];
    EACH_LANE (l, form) {
        least[l] = sum[l];
        sum[l] *= weight;
    }
    while (++entry < end) {
        read_target(kernel, part, form, entry, value);
        weight = kernel->weights[part->rows.weight[entry]];
        EACH_LANE (l, form) {
            least[l] = lw_lesser(least[l], value[l]);
            sum[l] += weight * value[l];
        }
    }
    if (form.probability) {
        EACH_LANE (l, form)
            sum[l] = lw_greater(least[l], lw_lesser(sum[l], part->below_full));
    }
}

LW_INLINE void offer_choice(const lw_kernel *kernel, const lw_subproblem *part, shape form,
                            uint32_t choice, double *value, double *best)
{
    if (!form.probability && form.layout == ANY_ROWS && part->earned) {
        EACH_LANE (l, form)
            value[l] += part->earned[choice];
    }
    if (form.width > 1 && form.layout == ANY_ROWS && part->denied) {
        const double *floor = kernel->clamps->floor[part->denied[choice]];
        const double *ceiling = kernel->clamps->ceiling[part->denied[choice]];
        EACH_LANE (l, form)
            value[l] =
                form.maximize ? lw_lesser(value[l], ceiling[l]) : lw_greater(value[l], floor[l]);
    }
    EACH_LANE (l, form)
        best[l] = form.maximize ? lw_greater(best[l], value[l]) : lw_lesser(best[l], value[l]);
}

LW_INLINE void weigh_row(const lw_kernel *kernel, const lw_subproblem *part, shape form,
                         uint32_t row, double *best)
{
    if (form.layout == ONE_CHOICE) {
        weigh_entries(kernel, part, form, part->rows.first_entry[row],
                      part->rows.first_entry[row + 1], best);
        return;
    }
    EACH_LANE (l, form)
        best[l] = form.maximize ? -INFINITY : INFINITY;
    const uint32_t *first_entry = part->rows.first_entry;
    uint32_t choice = part->rows.first_choice[row], end = part->rows.first_choice[row + 1];
    uint32_t entry = first_entry[choice];
    double value[LW_BOUNDED_LANES];
    if (form.layout == WITH_MENUS && part->rows.weight[entry] == LW_WEIGHT_ZERO) {
        for (uint32_t last = first_entry[end]; entry < last; entry++) {
            read_target(kernel, part, form, entry, value);
            offer_choice(kernel, part, form, choice, value, best);
        }
        return;
    }
    bool sure = form.layout == ANY_ROWS && first_entry[end] - entry == end - choice;
    for (; sure && choice < end; choice++) {
        read_target(kernel, part, form, entry++, value);
        offer_choice(kernel, part, form, choice, value, best);
    }
    for (; choice < end; choice++) {
        weigh_entries(kernel, part, form, first_entry[choice], first_entry[choice + 1], value);
        offer_choice(kernel, part, form, choice, value, best);
    }
}

LW_INLINE bool run_rows(const lw_kernel *shared, shape form, uint32_t first, uint32_t end)
{
    /* Copies, which the stores below cannot alias. */
    const lw_kernel kernel = *shared;
    const lw_subproblem part = *kernel.part;
    int64_t changed[LW_BOUNDED_LANES] = {0};
    for (uint32_t row = first; row < end; row++) {
        double best[LW_BOUNDED_LANES];
        weigh_row(&kernel, &part, form, row, best);
        size_t at = (size_t)row * form.width;
        EACH_LANE (l, form) {
            double value = lw_raised(best[l]);
            changed[l] |= value != kernel.before[at + l];
            kernel.after[at + l] = value;
        }
    }
    bool any = false;
    for (int l = 0; l < form.width; l++)
        any |= changed[l];
    return any;
}

/* Each of these turns one more field of the shape into a constant. */
LW_INLINE bool run_direction(const lw_kernel *kernel, shape form, uint32_t first, uint32_t end)
{
    return kernel->part->phase->query->direction == LW_MAXIMIZE
               ? run_rows(kernel, (shape){form.width, true, form.probability, form.layout}, first,
                          end)
               : run_rows(kernel, (shape){form.width, false, form.probability, form.layout}, first,
                          end);
}

LW_INLINE bool run_layout(const lw_kernel *kernel, shape form, uint32_t first, uint32_t end)
{
    if (form.width == 1 && lw_graph_rows(kernel->part->phase->query->graph)->rates)
        return run_rows(kernel, (shape){1, false, form.probability, ONE_CHOICE}, first, end);
    return kernel->part->has_menus
               ? run_direction(kernel, (shape){form.width, false, form.probability, WITH_MENUS},
                               first, end)
               : run_direction(kernel, form, first, end);
}

LW_INLINE bool run_measure(const lw_kernel *kernel, int width, uint32_t first, uint32_t end)
{
    return lw_measure_is_reward(kernel->part->phase->query->measure)
               ? run_layout(kernel, (shape){.width = width}, first, end)
               : run_layout(kernel, (shape){.width = width, .probability = true}, first, end);
}

LW_SIMD static bool run_any(const lw_kernel *kernel, uint32_t first, uint32_t end)
{
    return kernel->clamps ? run_measure(kernel, LW_BOUNDED_LANES, first, end)
                          : run_measure(kernel, 1, first, end);
}

bool lw_kernel_run(const lw_kernel *kernel, uint32_t first, uint32_t end)
{
    uint32_t low = (first + LW_BAND_ROWS - 1) / LW_BAND_ROWS * LW_BAND_ROWS;
    uint32_t high = end / LW_BAND_ROWS * LW_BAND_ROWS;
    if (!kernel->bands.loop || low >= high)
        return run_any(kernel, first, end);
    bool changed = lw_bands_run(&kernel->bands, kernel->before, kernel->after, low, high);
    if (first < low)
        changed |= run_any(kernel, first, low);
    if (high < end)
        changed |= run_any(kernel, high, end);
    return changed;
}
