#include "reports/files/output.h"

#include "base/file.h"

enum { FLUSH_BYTES = 1 << 20 };

bool lw_output_open(lw_output *output, lw_context *context, const lw_export *to, lw_error *err)
{
    *output = (lw_output){g_string_new(NULL), context, .to = to};
    if (!to->path)
        return true;
    g_autofree char *target = lw_file_target(to->path, err);
    if (!target)
        return false;
    g_autofree char *parent = g_path_get_dirname(target);
    output->file = g_path_get_basename(target);
    output->folder = lw_folder_open(context, parent, err);
    return output->folder != NULL;
}

void lw_output_clear(lw_output *output)
{
    if (output->text)
        g_string_free(output->text, TRUE);
    if (output->folder)
        lw_folder_close(output->folder);
    g_free(output->file);
}

static bool flush(lw_output *output, lw_error *err)
{
    if (!output->folder)
        output->to->write(output->to->user, output->text->str);
    bool ok = !output->folder || lw_folder_append(output->folder, output->file, output->text, err);
    g_string_truncate(output->text, 0);
    return ok && lw_keep_going(output->context, err);
}

bool lw_output_drain(lw_output *output, lw_error *err)
{
    return output->text->len < FLUSH_BYTES || flush(output, err);
}

bool lw_output_finish(lw_output *output, lw_error *err)
{
    return flush(output, err) && (!output->folder || lw_folder_commit(output->folder, err));
}
