/* What a family of models has to show, apart from how it is laid out: a story for `explain`, and a
 * diagram for `draw`. All texts are copied, and may be the user's. */
#pragma once

#include <glib.h>

#include "base/error.h"

/* A sentence, and the table under it. */
typedef struct {
    char *text;
    GPtrArray *rows; /* of GStrv; the first has the headings */
} lw_paragraph;

typedef struct {
    GArray *passages;
} lw_story;

void lw_story_init(lw_story *story);
void lw_story_clear(lw_story *story);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_story, lw_story_clear)

/* Starts a paragraph. */
void lw_story_say(lw_story *story, const char *format, ...) LW_PRINTF(2);

/* Adds a row to the latest paragraph. `cells` ends with NULL. */
void lw_story_add_row(lw_story *story, const char *const *cells);

/* The same with those of `count` cells that are `shown`. */
void lw_story_add_cells(lw_story *story, const char *const *cells, const bool *shown, size_t count);

/* Graphviz takes minutes on more, and nobody could read the result. */
#define LW_MAX_DRAWN_NODES 300
#define LW_MAX_DRAWN_ARROWS 1000

typedef enum {
    LW_STYLE_PLAIN,
    LW_STYLE_GOOD,
    LW_STYLE_BAD,
    LW_STYLE_BRANCH /* a dot, where a choice branches at random */
} lw_diagram_style;

/* Labels may have several lines. */
typedef struct {
    char *label;
    lw_diagram_style look;
    bool start;
} lw_diagram_node;

typedef struct {
    uint32_t from, to;
    char *label;
} lw_diagram_arrow;

/* A titled box around the nodes from `first_node` up to the next panel's. */
typedef struct {
    char *title;
    uint32_t first_node;
} lw_diagram_panel;

typedef struct {
    GArray *panels, *nodes, *arrows;
} lw_diagram;

void lw_diagram_init(lw_diagram *diagram);
void lw_diagram_clear(lw_diagram *diagram);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_diagram, lw_diagram_clear)

/* Every node is in a panel, so this comes first. Returns the number that the next node gets. */
uint32_t lw_diagram_add_panel(lw_diagram *diagram, const char *title);

/* These fail as unsupported past the limits above. Nodes are numbered from 0 as they come. */
bool lw_diagram_add_node(lw_diagram *diagram, const char *label, lw_diagram_style look, bool start,
                         lw_error *err);
bool lw_diagram_add_arrow(lw_diagram *diagram, uint32_t from, uint32_t to, const char *label,
                          lw_error *err);
