#include "report/results.h"

bool lw_draw_pictures(const lw_results *results, lw_folder *folder, lw_error *err)
{
    (void)results;
    (void)folder;
    return lw_unsupported(err, LW_NOWHERE, "pictures cannot be drawn yet");
}
