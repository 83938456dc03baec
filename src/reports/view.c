#include "reports/view.h"

#include <string.h>

#include "reports/escape.h"
#include "reports/words.h"
#include "search/order/order.h"

#define LONGEST_TITLE_PART 32

static uint32_t longest_attribute(const lw_lattice *lattice, uint32_t except)
{
    uint32_t best = LW_NO_AXIS, most = 1;
    for (uint32_t i = 0; i < lattice->axis_count; i++) {
        const lw_axis *axis = &lattice->axes[i];
        if (i != except && axis->role == LW_AXIS_ATTRIBUTE && axis->size > most) {
            best = i;
            most = axis->size;
        }
    }
    return best;
}

static bool makes_panels(const lw_view *view, uint32_t axis)
{
    return view->findings->lattice->axes[axis].role != LW_AXIS_FORALL &&
           axis != view->axis[LW_ACROSS] && axis != view->axis[LW_UP];
}

uint32_t lw_grow_sample(const lw_lattice *lattice, uint32_t axes, uint32_t most, uint32_t *counts)
{
    uint32_t product = 1;
    for (uint32_t i = 0; i < lattice->axis_count; i++)
        product *= counts[i];
    for (bool grew = true; grew;) {
        grew = false;
        for (uint32_t i = 0; i < lattice->axis_count; i++) {
            uint32_t more = product / counts[i] * (counts[i] + 1);
            if (!(axes >> i & 1) || counts[i] == lattice->axes[i].size || more > most)
                continue;
            counts[i]++;
            product = more;
            grew = true;
        }
    }
    return product;
}

static void share_panels(lw_view *view, lw_axis_role role, uint32_t most)
{
    const lw_lattice *lattice = view->findings->lattice;
    uint32_t axes = 0;
    for (uint32_t i = 0; i < lattice->axis_count; i++)
        axes |= (uint32_t)(lattice->axes[i].role == role && makes_panels(view, i)) << i;
    view->panel_count = lw_grow_sample(lattice, axes, most, view->shown);
}

lw_view lw_view_of(const lw_findings *findings, uint32_t most_across, uint32_t most_up,
                   uint32_t most_panels)
{
    const lw_lattice *lattice = findings->lattice;
    lw_view view = {.findings = findings, .cells = {1, 1}, .panel_count = 1, .all_panels = 1};
    uint32_t first = longest_attribute(lattice, LW_NO_AXIS);
    uint32_t second = longest_attribute(lattice, first);
    view.axis[LW_ACROSS] = first;
    view.axis[LW_UP] = second;
    if (first != LW_NO_AXIS)
        view.cells[LW_ACROSS] = MIN(lattice->axes[first].size, most_across);
    if (second != LW_NO_AXIS)
        view.cells[LW_UP] = MIN(lattice->axes[second].size, most_up);
    for (uint32_t i = 0; i < lattice->axis_count; i++) {
        view.shown[i] = 1;
        view.all_panels *= makes_panels(&view, i) ? lattice->axes[i].size : 1;
    }
    share_panels(&view, LW_AXIS_SCENARIO, most_panels);
    share_panels(&view, LW_AXIS_ATTRIBUTE, most_panels);
    return view;
}

const lw_axis *lw_view_axis(const lw_view *view, int direction)
{
    uint32_t axis = view->axis[direction];
    return axis == LW_NO_AXIS ? NULL : &view->findings->lattice->axes[axis];
}

bool lw_view_is_sampled(const lw_view *view)
{
    const lw_axis *across = lw_view_axis(view, LW_ACROSS), *up = lw_view_axis(view, LW_UP);
    return (across && across->size > view->cells[LW_ACROSS]) ||
           (up && up->size > view->cells[LW_UP]);
}

static uint32_t sampled_position(const lw_axis *axis, uint32_t index, uint32_t count)
{
    return lw_axis_position(axis, (uint32_t)lw_spread(index, count, axis->size));
}

/* Sets the coordinates of one role, the last axis varying fastest. Returns what is left of
 * `panel`. An attribute with room for one value shows its weakest, where most nodes hold. */
static uint32_t place_panel(const lw_view *view, lw_axis_role role, uint32_t panel, uint32_t *point)
{
    const lw_lattice *lattice = view->findings->lattice;
    for (uint32_t i = lattice->axis_count; i-- > 0;) {
        const lw_axis *axis = &lattice->axes[i];
        if (axis->role != role || !makes_panels(view, i))
            continue;
        point[i] = role == LW_AXIS_ATTRIBUTE && view->shown[i] == 1
                       ? lw_axis_position(axis, axis->size - 1)
                       : sampled_position(axis, panel % view->shown[i], view->shown[i]);
        panel /= view->shown[i];
    }
    return panel;
}

const lw_scenario *lw_view_panel(const lw_view *view, uint32_t panel, uint32_t *point)
{
    const lw_lattice *lattice = view->findings->lattice;
    memset(point, 0, lattice->axis_count * sizeof *point);
    place_panel(view, LW_AXIS_SCENARIO, place_panel(view, LW_AXIS_ATTRIBUTE, panel, point), point);
    lw_view_move(view, 0, 0, point);
    return lw_scenario_at(view->findings, point);
}

void lw_view_move(const lw_view *view, uint32_t across, uint32_t up, uint32_t *point)
{
    uint32_t cell[] = {across, up};
    for (int d = LW_ACROSS; d <= LW_UP; d++)
        if (view->axis[d] != LW_NO_AXIS)
            point[view->axis[d]] = sampled_position(lw_view_axis(view, d), cell[d], view->cells[d]);
}

bool lw_view_same_panel(const lw_view *view, const uint32_t *a, const uint32_t *b)
{
    for (uint32_t i = 0; i < view->findings->lattice->axis_count; i++)
        if (makes_panels(view, i) && a[i] != b[i])
            return false;
    return true;
}

double lw_view_place(const lw_view *view, int direction, const uint32_t *point)
{
    const lw_axis *axis = lw_view_axis(view, direction);
    if (!axis)
        return 0;
    double rank = lw_axis_rank(axis, point[view->axis[direction]]);
    return rank * (view->cells[direction] - 1) / (axis->size - 1);
}

char *lw_view_title(const lw_view *view, const uint32_t *point, bool labels)
{
    const lw_lattice *lattice = view->findings->lattice;
    GString *title = g_string_new(NULL);
    for (uint32_t i = 0; i < lattice->axis_count; i++) {
        const lw_axis *axis = &lattice->axes[i];
        if (!makes_panels(view, i))
            continue;
        lw_formatted buffer;
        g_autofree char *name =
            lw_text_plain(labels ? axis->label : axis->name, LONGEST_TITLE_PART);
        g_autofree char *value =
            lw_text_plain(lw_axis_text(axis, point[i], &buffer), LONGEST_TITLE_PART);
        g_string_append_printf(title, "%s%s%s%s", title->len ? ", " : "", name,
                               labels ? " = " : "=", value);
    }
    return g_string_free(title, FALSE);
}

const lw_scenario *lw_scenario_at(const lw_findings *findings, const uint32_t *point)
{
    const lw_lattice *lattice = findings->lattice;
    uint64_t each = lw_lattice_combinations(lattice, LW_AXIS_ATTRIBUTE);
    return &findings->scenarios[lw_listed_index(lattice, point) / each];
}

GArray *lw_frontier_sample(const lw_scenario *scenario, size_t most)
{
    GArray *sample = g_array_new(false, false, sizeof(size_t));
    size_t count = MIN(scenario->frontier_count, most), spread = 0;
    for (size_t i = 0; i < scenario->frontier_count; i++) {
        bool due = i == lw_spread(spread, count, scenario->frontier_count);
        spread += due;
        if (due || &scenario->frontier[i] == scenario->recommended)
            g_array_append_val(sample, i);
    }
    return sample;
}

const lw_frontier_node *lw_frontier_find(const lw_lattice *lattice, const lw_scenario *scenario,
                                         const uint32_t *point)
{
    uint32_t attributes = lw_lattice_axes_with(lattice, LW_AXIS_ATTRIBUTE);
    for (size_t low = 0, high = scenario->frontier_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = lw_compare_along(attributes, point, scenario->frontier[middle].point);
        if (!order)
            return &scenario->frontier[middle];
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}
