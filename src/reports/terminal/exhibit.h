/* Laying out what a family of models has to show. Release the results with g_free. */
#pragma once

#include "study/presentation.h"

/* Lines for a terminal. */
char *lw_story_text(const lw_story *story);

/* Graphviz source. */
char *lw_diagram_dot(const lw_diagram *diagram);
