/* Laying out what a family of models has to show. Release the results with g_free. */
#ifndef LW_REPORTS_TERMINAL_EXHIBIT_H
#define LW_REPORTS_TERMINAL_EXHIBIT_H

#include "study/presentation.h"

/* Lines for a terminal. */
char *lw_story_text(const lw_story *story);

/* Graphviz source. */
char *lw_diagram_dot(const lw_diagram *diagram);

#endif
