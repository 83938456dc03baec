/* Choosing the range of values that a picture shows. */
#include <math.h>

#include "reports/pictures/pictures.h"

/* A threshold this far below the top would be lost on a linear scale. */
#define LOGARITHMIC_RATIO 100
#define DECADES_BELOW_THRESHOLD 1e-6

lw_scale lw_scale_empty(void)
{
    return (lw_scale){INFINITY, -INFINITY, INFINITY, INFINITY, -INFINITY, false};
}

void lw_scale_add(lw_scale *scale, double value)
{
    if (!isfinite(value))
        return;
    scale->low = MIN(scale->low, value);
    scale->high = MAX(scale->high, value);
    if (value > 0)
        scale->least_positive = MIN(scale->least_positive, value);
}

void lw_scale_add_threshold(lw_scale *scale, double threshold)
{
    lw_scale_add(scale, threshold);
    scale->least_threshold = fmin(scale->least_threshold, threshold);
    scale->greatest_threshold = fmax(scale->greatest_threshold, threshold);
}

void lw_scale_finish(lw_scale *scale)
{
    if (scale->low > scale->high)
        scale->low = scale->high = 0;
    scale->logarithmic = scale->low >= 0 && scale->least_threshold > 0 &&
                         scale->least_threshold * LOGARITHMIC_RATIO < scale->high;
    if (scale->logarithmic) {
        double least = scale->low > 0 ? scale->low : scale->least_positive / 10;
        scale->low = MAX(least, scale->least_threshold * DECADES_BELOW_THRESHOLD);
    } else if (scale->high - scale->low <= 1e-9 * fabs(scale->high)) {
        double room = scale->high != 0 ? fabs(scale->high) / 10 : 1;
        scale->low -= scale->low != 0 ? room : 0;
        scale->high += room;
    }
}

lw_scale lw_scale_of(const lw_results *results, size_t requirement)
{
    lw_scale scale = lw_scale_empty();
    for (size_t i = 0; i < results->findings->node_count; i++) {
        const lw_outcome *outcome = &results->findings->nodes[i].outcomes[requirement];
        if (!outcome->numeric)
            continue;
        lw_scale_add(&scale, outcome->value);
        lw_scale_add_threshold(&scale, outcome->threshold);
    }
    lw_scale_finish(&scale);
    return scale;
}

double lw_tic_step(double span)
{
    double step = pow(10, floor(log10(span)));
    return step * (span < 1.5 * step ? 0.25 : span < 3 * step ? 0.5 : span < 6 * step ? 1 : 2);
}

void lw_scale_apply(const lw_scale *scale, lw_figure *figure, const char *axis)
{
    lw_figure_line(figure, "unset logscale %s; set %srange [%s:%s]; set format %s '%%.8g'", axis,
                   axis, lw_format(scale->low).text, lw_format(scale->high).text, axis);
    double step = lw_tic_step(scale->high - scale->low);
    if (scale->logarithmic) {
        step = pow(10, ceil(log10(scale->high / scale->low) / 6));
        lw_figure_line(figure, "set logscale %s; unset m%stics", axis, axis);
    }
    lw_figure_line(figure, "set %stics %s", axis, lw_format_rounded(step, 3).text);
}

double lw_scale_clamp(const lw_scale *scale, double value)
{
    return isfinite(value) ? CLAMP(value, scale->low, scale->high) : NAN;
}
