/* Guessing what a mistyped name was meant to be. */
#pragma once

#include "base/error.h"

/* Adds "; did you mean 'x'?" to the message if one of `names` is near to `name`. Their order does
 * not matter, and NULLs among them are skipped. Returns false. */
bool lw_suggest(lw_error *err, const char *name, const char *const *names, size_t count);
