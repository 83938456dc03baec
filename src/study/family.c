#include "study/family.h"

#include <math.h>

void lw_model_info_add_count(lw_model_info *info, const char *name, uint64_t count)
{
    info->counts = g_renew(lw_model_count, info->counts, info->count_count + 1);
    info->counts[info->count_count++] = (lw_model_count){g_strdup(name), count};
}

void lw_model_info_add_item(lw_model_info *info, const char *group, const char *name,
                            const char *detail)
{
    /* The array doubles whenever its length is a power of two. */
    if ((info->item_count & (info->item_count - 1)) == 0)
        info->items = g_renew(lw_model_item, info->items, MAX(2 * info->item_count, 1));
    info->items[info->item_count++] =
        (lw_model_item){g_strdup(group), g_strdup(name), g_strdup(detail)};
}

bool lw_report_unsupported(lw_receiver *to, const char *name, const char *text, lw_where where,
                           lw_error *err)
{
    if (err->status != LW_UNSUPPORTED)
        return false;
    lw_error cause = *err;
    if (!err->file[0])
        lw_unsupported(&cause, where, "%s", err->message);
    if (!to->first.status)
        to->first = cause;
    to->receive(to->user, &(lw_answer){name, text, LW_ANSWER_UNSUPPORTED, LW_UNDECIDED, NAN, NAN,
                                       NAN, NAN, NAN, .cause = &cause});
    return true;
}

bool lw_all_answered(const lw_receiver *to, lw_error *err)
{
    if (to->first.status)
        *err = to->first;
    return !to->first.status;
}
