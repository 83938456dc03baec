/* A Pareto set: a curve for two objectives, a surface for three, and each pair for more. */
#include "leeway/answer.h"

#include <math.h>

#include "base/floats.h"
#include "reports/pictures/outdated.h"
#include "reports/pictures/pictures.h"
#include "reports/pictures/render.h"

/* The facets are found by trying all triples of points. */
#define MOST_POINTS_OF_MESH 600
#define MOST_LARGE_MARKERS 40
#define COPLANAR 1e-9

typedef struct {
    const lw_answer *answer;
    lw_figure *figure;
} picture;

static double value_at(const lw_answer *answer, size_t point, size_t objective)
{
    return answer->points[point * answer->objective_count + objective];
}

static lw_scale scale_of(const lw_answer *answer, size_t objective)
{
    lw_scale scale = lw_scale_empty();
    for (size_t point = 0; point < answer->point_count; point++)
        lw_scale_add(&scale, value_at(answer, point, objective));
    lw_scale_finish(&scale);
    return scale;
}

/* Returns the axis's worse end. */
static double set_axis(const picture *plot, const char *axis, size_t objective, size_t most,
                       const char *options)
{
    const lw_pareto_objective *about = &plot->answer->objectives[objective];
    lw_scale scale = scale_of(plot->answer, objective);
    double room = (scale.high - scale.low) / 12;
    scale.low = fmax(scale.low - room, 0);
    scale.high += room;
    lw_scale_apply(&scale, plot->figure, axis);
    g_autofree char *setting = g_strconcat(axis, "label", NULL);
    lw_figure_text(plot->figure, setting, about->text, most, options);
    return about->maximizes ? scale.low : scale.high;
}

static void end_markers(const picture *plot, const char *columns, const char *using)
{
    lw_figure_end_layer(plot->figure, columns, using,
                        plot->answer->point_count > MOST_LARGE_MARKERS
                            ? "points pt 7 ps 0.45 lc rgb '#b2182b'"
                            : LW_STYLE_FRONTIER,
                        "a controller");
}

static void add_pair(const picture *plot, size_t across, size_t up)
{
    const lw_answer *answer = plot->answer;
    for (size_t point = 0; point < answer->point_count; point++)
        LW_ROW(plot->figure, value_at(answer, point, across), value_at(answer, point, up));
}

static void draw_pair(const picture *plot, size_t across, size_t up, lw_panel_size size)
{
    const lw_answer *answer = plot->answer;
    double worst_x = set_axis(plot, "x", across, (size_t)size.width / 7, "");
    double worst_y = set_axis(plot, "y", up, (size_t)size.height / 7, "");
    lw_figure_line(plot->figure, "set border 3; set grid back lt 1 lw 0.4 lc rgb '#d0d0d0'");
    if (answer->objective_count == 2) {
        bool rightwards = answer->objectives[0].maximizes;
        size_t last = answer->point_count - 1;
        LW_ROW(plot->figure, worst_x, worst_y);
        LW_ROW(plot->figure, rightwards ? worst_x : value_at(answer, 0, 0),
               rightwards ? value_at(answer, 0, 1) : worst_y);
        add_pair(plot, 0, 1);
        LW_ROW(plot->figure, rightwards ? value_at(answer, last, 0) : worst_x,
               rightwards ? worst_y : value_at(answer, last, 1));
        lw_figure_end_layer(
            plot->figure, "x y", "1:2",
            "filledcurves closed fs transparent solid 0.2 noborder fc rgb '#1d6fa5'",
            "thresholds that can be met");
        add_pair(plot, 0, 1);
        lw_figure_end_layer(plot->figure, "x y", "1:2", "lines lw 1.8 lc rgb '#1d6fa5'",
                            "a mixture of two");
    }
    add_pair(plot, across, up);
    end_markers(plot, "x y", "1:2");
    lw_figure_end_panel(plot->figure, "plot", "");
}

/* Scaled to the unit cube, in which more is better. */
typedef struct {
    double at[3];
} corner;

/* Whether no point lies beyond the plane of these three, and that plane faces the better side. */
static bool is_facet(const corner *corners, size_t count, const double *a, const double *b,
                     const double *c)
{
    double normal[3], sum = 0;
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        sum += normal[i] = (b[j] - a[j]) * (c[k] - a[k]) - (b[k] - a[k]) * (c[j] - a[j]);
    }
    for (int i = 0; i < 3; i++)
        if (fabs(sum) < COPLANAR || (normal[i] /= sum) < -COPLANAR)
            return false;
    for (const corner *other = corners; other < corners + count; other++) {
        double height = 0;
        for (int i = 0; i < 3; i++)
            height += normal[i] * (other->at[i] - a[i]);
        if (height > COPLANAR)
            return false;
    }
    return true;
}

static void add_point(const picture *plot, size_t point)
{
    lw_figure_row(plot->figure, &plot->answer->points[3 * point], 3);
}

static corner *corners_of(const lw_answer *answer)
{
    size_t count = answer->point_count;
    corner *corners = g_new(corner, count);
    for (size_t i = 0; i < 3; i++) {
        lw_scale scale = scale_of(answer, i);
        double factor = (answer->objectives[i].maximizes ? 1 : -1) / (scale.high - scale.low);
        for (size_t point = 0; point < count; point++)
            corners[point].at[i] = (value_at(answer, point, i) - scale.low) * factor;
    }
    return corners;
}

static void add_facets(const picture *plot, const corner *corners, size_t count)
{
    for (size_t a = 0; a < count; a++)
        for (size_t b = a + 1; b < count; b++)
            for (size_t c = b + 1; c < count; c++) {
                const size_t outline[] = {a, b, c, a};
                if (!is_facet(corners, count, corners[a].at, corners[b].at, corners[c].at))
                    continue;
                for (size_t i = 0; i < G_N_ELEMENTS(outline); i++)
                    add_point(plot, outline[i]);
                lw_figure_break(plot->figure);
            }
    lw_figure_end_layer(plot->figure, "x y z", "1:2:3",
                        "polygons fs transparent solid 0.7 fc rgb '#cfe1f2'", NULL);
}

/* The edges of facets that are parallel to an axis. Some belong to no triangle. */
static void add_rim(const picture *plot, const corner *corners, size_t count)
{
    for (size_t a = 0; a < count; a++)
        for (size_t b = a + 1; b < count; b++)
            for (size_t axis = 0; axis < 3; axis++) {
                corner worse = corners[a];
                worse.at[axis]--;
                if (!is_facet(corners, count, corners[a].at, corners[b].at, worse.at))
                    continue;
                const double *from = &plot->answer->points[3 * a],
                             *to = &plot->answer->points[3 * b];
                LW_ROW(plot->figure, from[0], from[1], from[2], to[0], to[1], to[2]);
            }
    lw_figure_end_layer(plot->figure, "x y z, and the same of the other end",
                        "1:2:3:($4-$1):($5-$2):($6-$3)", "vectors nohead lw 1.4 lc rgb '#1d6fa5'",
                        NULL);
}

static void draw_surface(const picture *plot)
{
    static const int angles[2][2] = {{315, 225}, {45, 135}};
    const lw_answer *answer = plot->answer;
    set_axis(plot, "x", 0, 40, "rotate parallel offset 0, -1");
    set_axis(plot, "y", 1, 40, "rotate parallel offset 0, -1");
    set_axis(plot, "z", 2, 36, "rotate parallel offset -1, 0");
    /* It is seen from the side on which the surface is low. */
    bool up = answer->objectives[2].maximizes;
    lw_figure_line(
        plot->figure, "set view 62, %d",
        angles[answer->objectives[0].maximizes == up][answer->objectives[1].maximizes == up] - 10);
    lw_figure_line(plot->figure, "set xyplane 0; set border 127+256+512 back");
    lw_figure_line(plot->figure, "set grid xtics ytics ztics back lt 1 lw 0.4 lc rgb '#d0d0d0'");
    lw_figure_line(plot->figure, "set pm3d border lw 0.8 lc rgb '#1d6fa5'");
    if (answer->point_count <= MOST_POINTS_OF_MESH) {
        g_autofree corner *corners = corners_of(answer);
        add_facets(plot, corners, answer->point_count);
        add_rim(plot, corners, answer->point_count);
    }
    for (size_t point = 0; point < answer->point_count; point++)
        add_point(plot, point);
    end_markers(plot, "x y z", "1:2:3");
    lw_figure_end_panel(plot->figure, "splot", "");
}

static bool stage(const lw_answer *answer, const char *name, lw_folder *folder, lw_error *err)
{
    size_t count = answer->objective_count;
    lw_panel_size size = count == 2   ? (lw_panel_size){560, 360, 95, 30, 16, 56, 0}
                         : count == 3 ? (lw_panel_size){400, 300, 165, 135, 90, 120, 0}
                                      : (lw_panel_size){280, 220, 90, 26, 16, 56, 0};
    uint32_t panels = count == 3 ? 1 : (uint32_t)(count * (count - 1) / 2);
    g_autoptr(lw_figure) figure = lw_figure_new(name, answer->name ? answer->name : "Pareto set",
                                                answer->property, panels, size);
    picture plot = {answer, figure};
    if (count == 3)
        draw_surface(&plot);
    for (size_t across = 0; count != 3 && across < count; across++)
        for (size_t up = across + 1; up < count; up++)
            draw_pair(&plot, across, up, size);
    return lw_figure_stage(figure, folder, err);
}

bool lw_answer_draw(lw_context *context, const lw_answer *answer, const char *folder, size_t number,
                    lw_error *err)
{
    LW_DEFAULT_FLOATS(context);
    g_autofree char *name = g_strdup_printf("pareto-%zu", number);
    g_autofree char *script = g_strconcat(name, ".gp", NULL);
    g_autofree char *old = g_build_filename(folder, script, NULL);
    bool draws = answer->kind == LW_ANSWER_PARETO;
    if (!draws && !g_file_test(old, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(lw_folder) opened = lw_folder_open(context, folder, err);
    if (!opened)
        return false;
    if (!draws)
        lw_remove_picture_on_commit(opened, script);
    return (!draws || (stage(answer, name, opened, err) &&
                       lw_render(context, opened, (const char *[]){script}, 1, err))) &&
           lw_folder_commit(opened, err);
}
