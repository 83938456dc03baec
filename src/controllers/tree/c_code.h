/* A decision tree as one function of C99, without includes or allocation.
 * docs/guide/shipping.md describes what it declares. */
#pragma once

#include "controllers/controller.h"

/* Every name in it starts with `name`, as far as that is an identifier. The lines of `summary` head
 * the file. Any text may be the user's. Release with g_free. */
char *lw_tree_c_code(const lw_fsc *tree, const char *name, const char *summary);
