/* A starter study while it is being written. */
#pragma once

#include "oracles/prism/loaded.h"

typedef struct {
    lw_context *context;
    lw_loaded in; /* built */
    lw_checker *checker;
    GString *out;
} lw_draft;

/* Appends attributes and a requirement: from the first property, or else from a likely goal. */
bool lw_draft_requirement(const lw_draft *draft, lw_error *err);

/* `wish`, with a number added if the model uses that name. Release with g_free. */
char *lw_draft_name(const lw_draft *draft, const char *wish);
