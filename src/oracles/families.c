#include "oracles/families.h"

/* The first that recognises a text takes it. */
static const lw_family *const families[] = {
    &lw_swarm_family,
    &lw_game_family,
    &lw_prism_family,
};

const lw_family *lw_family_of(const char *text)
{
    const lw_family *const *family = families;
    while ((*family)->recognise && !(*family)->recognise(text))
        family++;
    return *family;
}

static bool check_swarm_statements(const lw_open_study *study, lw_error *err)
{
    const lw_study_syntax *syntax = study->syntax;
    const char *word = syntax->agents.count ? "agents" : syntax->faults.text ? "faults" : "faulty";
    lw_phrase first = syntax->agents.count  ? syntax->agents.items[0]
                      : syntax->faults.text ? syntax->faults
                                            : syntax->faulty;
    return !first.text || study->family->has_agents ||
           lw_fail(err, first.where, "'%s' is for swarms, and %s is a %s", word, syntax->model.text,
                   study->family->name);
}

lw_open_study *lw_study_text_open(lw_context *context, const char *path, const char *text,
                                  lw_study_flags flags, lw_error *err)
{
    lw_open_study *study = lw_study_file_load(context, path, text, flags, err);
    if (!study)
        return NULL;
    study->family = lw_family_of(study->model_text);
    if (check_swarm_statements(study, err) && study->family->open(study, err))
        return study;
    lw_study_file_close(study);
    return NULL;
}
