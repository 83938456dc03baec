#include "reports/pictures/figure.h"

#include <math.h>
#include <string.h>

#include "reports/escape.h"
#include "reports/pictures/fonts.h"
#include "reports/words.h"

/* In pixels. */
#define TITLE_HEIGHT 34
#define NOTE_HEIGHT 18
#define KEY_HEIGHT 58
#define LEAST_WIDTH 640
#define CHARACTER_WIDTH 8
#define BAR_WIDTH 14
#define TALLEST_BAR 380

#define PNG_SCALE 1.5
#define LONGEST_TIC 14
#define OFFSETS_TRIED 100
#define MUCH_ROUNDER 0.3 /* in digits per tic */

struct lw_figure {
    char *name;
    lw_panel_size size;
    int columns, width, height;
    int left, top; /* of the first panel */
    int panel, layer;
    GString *script, *data;
    GString *rows;   /* of the current layer */
    GString *layers; /* of the current panel */
    GString *key;
    lw_set *characters; /* for lw_fonts_substitute */
    bool lacks_font;
};

void lw_figure_line(lw_figure *figure, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_string_append(figure->script, "    ");
    g_string_append_vprintf(figure->script, format, args);
    g_string_append_c(figure->script, '\n');
    va_end(args);
}

/* Appends `text` as an expression of gnuplot. If fonts lack some of it, the PNG has `fallback`, or
 * boxes if that is NULL. The SVG keeps the text, since its viewer brings the fonts. */
static void append_text(lw_figure *figure, GString *out, void (*quote)(GString *, const char *),
                        const char *text, const char *fallback)
{
    g_autofree char *drawable = lw_fonts_substitute(&figure->characters, text);
    if (g_str_equal(drawable, text)) {
        quote(out, text);
        return;
    }
    bool boxes = strstr(drawable, LW_MISSING_GLYPH);
    figure->lacks_font |= boxes;
    g_string_append(out, "'' . (format eq 'png' ? ");
    quote(out, boxes && fallback ? fallback : drawable);
    g_string_append(out, " : ");
    quote(out, text);
    g_string_append_c(out, ')');
}

static void set_text(lw_figure *figure, const char *setting, const char *text, const char *fallback,
                     size_t most, const char *options)
{
    g_autofree char *plain = lw_text_plain(text, most);
    g_autoptr(GString) quoted = g_string_new(NULL);
    append_text(figure, quoted, lw_append_gnuplot, plain, fallback);
    lw_figure_line(figure, "set %s %s%s%s", setting, quoted->str, options[0] ? " " : "", options);
}

void lw_figure_text(lw_figure *figure, const char *setting, const char *text, size_t most,
                    const char *options)
{
    set_text(figure, setting, text, NULL, most, options);
}

void lw_figure_axis_label(lw_figure *figure, char letter, const lw_axis *axis, size_t most,
                          const char *options)
{
    g_autofree char *plain = lw_text_plain(axis->name, most);
    g_autofree char *name = lw_fonts_substitute(&figure->characters, plain);
    g_autofree char *setting = g_strdup_printf("%clabel", letter);
    set_text(figure, setting, axis->label, name, most, options);
}

static void add_heading(lw_figure *figure, const char *text, int from_top, const char *font)
{
    g_autofree char *options =
        g_strdup_printf("at screen 0.5, 1 - %d/height center%s", from_top, font);
    lw_figure_text(figure, "label", text, (size_t)figure->width / CHARACTER_WIDTH, options);
}

static void start_script(lw_figure *figure)
{
    g_string_printf(figure->script,
                    "# " LW_SCRIPT_SIGNATURE "\n"
                    "# To draw it again, run here: gnuplot %s.gp\n"
                    "name = '%s'\ndata = name . '.dat'\n"
                    "width = %d.0\nheight = %d.0\nzoom = %s\n"
                    "set encoding utf8\n"
                    "do for [format in 'png svg'] {\n",
                    figure->name, figure->name, figure->width, figure->height,
                    lw_format(PNG_SCALE).text);
    lw_figure_line(figure, "if (format eq 'png') {");
    lw_figure_line(figure,
                   "    set terminal pngcairo size zoom*width, zoom*height noenhanced "
                   "font 'DejaVu Sans,9' fontscale zoom linewidth zoom pointscale 1.35*zoom");
    lw_figure_line(figure, "} else {");
    lw_figure_line(figure, "    set terminal svg size width, height noenhanced "
                           "font 'DejaVu Sans,12' background 'white'");
    lw_figure_line(figure, "}");
    lw_figure_line(figure, "set output name . '.' . format");
    lw_figure_line(figure, "reset");
    lw_figure_line(figure, "set multiplot");
    lw_figure_line(figure, "unset key; unset colorbox");
    lw_figure_line(figure, "set tics out nomirror scale 0.5");
    lw_figure_line(figure, "set border lc rgb '#404040'");
}

lw_figure *lw_figure_new(const char *name, const char *title, const char *note, uint32_t panels,
                         lw_panel_size size)
{
    int columns = panels <= 3 ? (int)panels : (int)ceil(sqrt(panels));
    int rows = ((int)panels + columns - 1) / columns;
    int needed = columns * (size.left + size.width + size.right) + size.side;
    int top = TITLE_HEIGHT + (note ? NOTE_HEIGHT : 0);
    lw_figure *figure = g_new(lw_figure, 1);
    *figure = (lw_figure){
        .name = g_strdup(name),
        .size = size,
        .columns = columns,
        .width = MAX(needed, LEAST_WIDTH),
        .height = top + rows * (size.top + size.height + size.bottom) + KEY_HEIGHT,
        .left = MAX(LEAST_WIDTH - needed, 0) / 2,
        .top = top,
        .script = g_string_new(NULL),
        .data = g_string_new(NULL),
        .rows = g_string_new(NULL),
        .layers = g_string_new(NULL),
        .key = g_string_new(NULL),
    };
    start_script(figure);
    add_heading(figure, title, TITLE_HEIGHT / 2, " font 'DejaVu Sans Bold'");
    if (note)
        add_heading(figure, note, TITLE_HEIGHT + 2, "");
    return figure;
}

void lw_figure_free(lw_figure *figure)
{
    GString *texts[] = {figure->script, figure->data, figure->rows, figure->layers, figure->key};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_string_free(texts[i], TRUE);
    g_free(figure->characters);
    g_free(figure->name);
    g_free(figure);
}

static char *tic_text(const lw_axis *axis, uint64_t rank)
{
    uint32_t position = lw_axis_position(axis, (uint32_t)rank);
    lw_formatted buffer;
    if (axis->kind == LW_VALUES_DECIMAL)
        return g_strdup(
            lw_format_rounded(lw_axis_number(axis, position), axis->logarithmic ? 4 : 8).text);
    return lw_text_plain(lw_axis_text(axis, position, &buffer), LONGEST_TIC);
}

/* The least of 1, 2, 4, 5, 10, 20 and so on that is at least `least`. */
static uint64_t round_stride(uint64_t least)
{
    static const uint64_t factors[] = {1, 2, 4, 5};
    for (uint64_t decade = 1;; decade *= 10)
        for (size_t i = 0; i < G_N_ELEMENTS(factors); i++)
            if (factors[i] * decade >= least)
                return factors[i] * decade;
}

/* The mean of the tics' significant digits, a last 5 counting as half. Less is rounder. */
static double mean_digits(const lw_axis *axis, uint64_t first, uint64_t stride)
{
    double digits = 0, count = 0;
    for (uint64_t rank = first; rank < axis->size; rank += stride, count++) {
        g_autofree char *text = tic_text(axis, rank);
        text[strcspn(text, "e")] = '\0';
        const char *from = text + strspn(text, "-0."), *to = text + strlen(text);
        while (to > from && strchr("0.", to[-1]))
            to--;
        digits += (double)(to - from) - (to > from && to[-1] == '5' ? 0.5 : 0);
    }
    return count ? digits / count : INFINITY;
}

static uint64_t roundest_start(const lw_axis *axis, uint64_t stride)
{
    uint64_t best = 0;
    double least = mean_digits(axis, 0, stride);
    for (uint64_t i = 1; i < MIN(stride, OFFSETS_TRIED) && axis->kind != LW_VALUES_NAMED; i++) {
        double digits = mean_digits(axis, stride - i, stride);
        if (digits < least) {
            best = stride - i;
            least = digits;
        }
    }
    return best;
}

void lw_figure_tics(lw_figure *figure, char letter, const lw_axis *axis, uint32_t cells,
                    uint32_t most)
{
    uint64_t stride = round_stride((axis->size - 1) / MAX(most, 2) + 1);
    uint64_t wider = round_stride(stride + 1);
    if (stride > 1 && mean_digits(axis, roundest_start(axis, wider), wider) + MUCH_ROUNDER <
                          mean_digits(axis, roundest_start(axis, stride), stride))
        stride = wider;
    g_autoptr(GString) list = g_string_new(NULL);
    for (uint64_t rank = roundest_start(axis, stride); rank < axis->size; rank += stride) {
        g_autofree char *text = tic_text(axis, rank);
        g_string_append(list, list->len ? ", " : "");
        append_text(figure, list, lw_append_gnuplot_tic, text, NULL);
        double place = (double)rank * (cells - 1) / (axis->size - 1);
        g_string_append_printf(list, " %s", lw_format_rounded(place, 6).text);
    }
    lw_figure_line(figure, "set %ctics (%s)", letter, list->str);
}

int lw_tic_length(const lw_axis *axis)
{
    size_t longest = 1;
    uint32_t count = MIN(axis->size, LW_MAX_NAMED_VALUES);
    for (uint32_t i = 0; i < count; i++) {
        g_autofree char *text = tic_text(axis, lw_spread(i, count, axis->size));
        longest = MAX(longest, lw_text_width(text));
    }
    return (int)longest;
}

void lw_figure_colour_bar(lw_figure *figure)
{
    const lw_panel_size *size = &figure->size;
    int bottom = KEY_HEIGHT + size->bottom;
    int room = figure->height - figure->top - size->top - bottom, length = MIN(room, TALLEST_BAR);
    lw_figure_line(figure,
                   "set colorbox user origin screen %d/width, %d/height size screen %d/width, "
                   "%d/height",
                   figure->width - figure->left - size->side, bottom + (room - length) / 2,
                   BAR_WIDTH, length);
}

void lw_figure_row(lw_figure *figure, const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_string_append(figure->rows, isfinite(numbers[i]) ? lw_format(numbers[i]).text : "NaN");
        g_string_append_c(figure->rows, i + 1 < count ? ' ' : '\n');
    }
}

void lw_figure_break(lw_figure *figure)
{
    if (figure->rows->len && !g_str_has_suffix(figure->rows->str + figure->rows->len - 2, "\n\n"))
        g_string_append_c(figure->rows, '\n');
}

/* gnuplot counts the blocks of a file, which two empty lines end. */
void lw_figure_end_layer(lw_figure *figure, const char *columns, const char *using,
                         const char *style, const char *key)
{
    if (!figure->rows->len)
        return;
    lw_figure_break(figure);
    g_string_append_printf(figure->data, "# block %d, panel %d%s%s: %s\n%s\n", figure->layer,
                           figure->panel + 1, key ? ", " : "", key ? key : "", columns,
                           figure->rows->str);
    g_string_truncate(figure->rows, 0);
    g_string_append_printf(figure->layers, "%sdata index %d using %s with %s",
                           figure->layers->len ? ", \\\n        " : "", figure->layer++, using,
                           style);
    if (key)
        lw_figure_key(figure, style, key);
}

void lw_figure_key(lw_figure *figure, const char *style, const char *key)
{
    g_autofree char *title = g_strdup_printf("title '%s'", key);
    if (!strstr(figure->key->str, title))
        g_string_append_printf(figure->key, ", \\\n        keyentry with %s %s", style, title);
}

static void set_margins(lw_figure *figure, int left, int right, int bottom, int top)
{
    lw_figure_line(figure,
                   "set margins at screen %d/width, at screen %d/width, at screen %d/height, "
                   "at screen %d/height",
                   left, right, bottom, top);
}

void lw_figure_end_panel(lw_figure *figure, const char *command, const char *title)
{
    const lw_panel_size *size = &figure->size;
    int column = figure->panel % figure->columns, row = figure->panel / figure->columns;
    int width = size->left + size->width + size->right;
    int left = figure->left + column * width + size->left;
    int ceiling = figure->height - figure->top - row * (size->top + size->height + size->bottom);
    int top = ceiling - size->top;
    set_margins(figure, left, left + size->width, top - size->height, top);
    g_autofree char *place = g_strdup_printf("at screen %d/width, %d/height center",
                                             left + size->width / 2, ceiling - 14);
    lw_figure_text(figure, "label", title, (size_t)width / (CHARACTER_WIDTH - 1), place);
    if (figure->layers->len)
        lw_figure_line(figure, "%s %s", command, figure->layers->str);
    else
        lw_figure_line(figure, "%s NaN", command);
    lw_figure_line(figure, "unset label; unset colorbox\n");
    g_string_truncate(figure->layers, 0);
    figure->panel++;
}

bool lw_figure_stage(lw_figure *figure, lw_folder *folder, lw_error *err)
{
    lw_figure_line(figure, "unset border; unset tics; unset grid; unset object; unset logscale");
    lw_figure_line(figure, "unset xlabel; unset ylabel");
    set_margins(figure, 0, figure->width, 0, KEY_HEIGHT);
    lw_figure_line(figure, "set key inside center center horizontal Left reverse samplen 2");
    if (figure->lacks_font)
        lw_figure_line(figure,
                       "if (format eq 'png') { set label 'Some text has no font here. The SVG "
                       "has all of it.' at screen 1 - 4/width, 7/height right font ',7' }");
    lw_figure_line(figure, "plot [0:1][0:1] NaN notitle%s", figure->key->str);
    lw_figure_line(figure, "unset multiplot");
    lw_figure_line(figure, "unset output");
    g_string_append(figure->script, "}\n");
    g_autofree char *script = g_strconcat(figure->name, ".gp", NULL);
    g_autofree char *data = g_strconcat(figure->name, ".dat", NULL);
    return lw_folder_append(folder, script, figure->script, err) &&
           lw_folder_append(folder, data, figure->data, err);
}
