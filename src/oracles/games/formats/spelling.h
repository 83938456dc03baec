/* Keeps a typing mistake from making a new name. Actions and labels are not declared, and a
 * stray action takes a reply away from the opponent, so that a budget comes out too small. */
#pragma once

#include "oracles/games/catalog.h"
#include "oracles/games/text.h"

/* Fails at the first special space, control or format character outside comments, and at a byte
 * that is not UTF-8. With `quotes`, a comment may follow other text, and quoted names may hold
 * such characters. */
bool lw_check_characters(lw_source_text *source, bool quotes, lw_error *err);

/* The skeleton of a name, which names that look alike share (after Unicode's UTS #39): its NFKC
 * case folding without blanks, quotes and invisible characters, and with Latin letters for the
 * commonest look-alikes. Release with g_free. */
char *lw_skeleton(lw_slice name);

/* The names in use, of which no two in one scope look alike. All zero is empty. */
typedef struct {
    lw_catalog skeletons; /* each after its scope */
    lw_catalog names;     /* likewise, and with the same numbers */
} lw_spellings;

void lw_spellings_clear(lw_spellings *spellings);

/* Fails, at `at`, if another name in `scope` looks like `name`. `what` is "action" or "label". */
bool lw_spellings_add(lw_context *context, lw_spellings *spellings, uint8_t scope, const char *what,
                      lw_slice name, lw_source_text *source, const char *at, lw_error *err);

/* Adds to the message how `name` differs from one of `names` that looks like it, or else the
 * nearest, if one is near. */
void lw_suggest_spelling(const lw_catalog *names, lw_slice name, lw_error *err);
