/* Prints the frontier of a study in its first scenario. */
#include <leeway/leeway.h>
#include <stdio.h>

static void print_frontier(const lw_study *study, const lw_scenario *scenario)
{
    for (size_t i = 0; i < scenario->frontier_count; i++) {
        for (size_t axis = 0; axis < lw_study_axis_count(study); axis++) {
            char *value = lw_study_value_text(study, axis, scenario->frontier[i].point[axis]);
            printf("%s%s=%s", axis ? " " : "", lw_study_axis(study, axis).name, value);
            lw_text_free(value);
        }
        putchar('\n');
    }
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: embed STUDY\n", stderr);
        return LW_BAD_INPUT;
    }
    lw_error err;
    lw_context *context = lw_context_new();
    lw_study *study = lw_study_load(context, argv[1], NULL, &err);
    lw_results *results = study ? lw_study_frontier(study, NULL, &err) : NULL;
    lw_status status = results ? LW_OK : err.status;
    if (results)
        print_frontier(study, lw_results_scenario(results, 0));
    else
        fprintf(stderr, "%s\n", err.message);
    lw_results_free(results);
    lw_study_free(study);
    lw_context_free(context);
    return (int)status;
}
