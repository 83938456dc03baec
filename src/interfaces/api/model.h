/* Reading the model that a query names. */
#ifndef LW_INTERFACES_API_MODEL_H
#define LW_INTERFACES_API_MODEL_H

#include "study/family.h"

/* Returns its family, or NULL and `err`. Release `*text` with lw_free, even on failure. */
const lw_family *lw_model_read(lw_context *context, const lw_query *query, char **text,
                               lw_error *err);

#endif
