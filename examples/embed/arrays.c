/* Builds a model once, checks it, and reads its states, transitions and values as arrays. */
#include <leeway/leeway.h>
#include <stdio.h>
#include <stdlib.h>

static const char walk[] = "mdp\n"
                           "const int N; const double slip;\n"
                           "module walker\n"
                           "  x : [0..N] init 1;\n"
                           "  [walk] x>0 & x<N -> 1-slip : (x'=x+1) + slip : (x'=x-1);\n"
                           "  [jump] x>0 & x<N -> 0.5 : (x'=N) + 0.5 : (x'=0);\n"
                           "  [rest] x=0 | x=N -> true;\n"
                           "endmodule\n";

static bool print_states(lw_instance *model, const lw_state_space *space, lw_error *err)
{
    int32_t *x = calloc(space->state_count * space->variable_count, sizeof *x);
    double *values = calloc(space->state_count, sizeof *values);
    double *weights = calloc(space->entry_count, sizeof *weights);
    uint32_t *actions = calloc(space->choice_count, sizeof *actions);
    if (!x || !values || !weights || !actions)
        abort();
    bool ok = lw_instance_states(model, x, err) &&
              lw_instance_transitions(model, weights, actions, err) &&
              lw_instance_values(model, "Pmax=? [ F x=N ]", values, NULL, NULL, err);
    for (size_t s = 0; ok && s < space->state_count; s++) {
        printf("x=%d has the value %.4f\n", x[s], values[s]);
        for (uint32_t c = space->first_choice[s]; c < space->first_choice[s + 1]; c++)
            for (uint32_t e = space->first_entry[c]; e < space->first_entry[c + 1]; e++)
                printf("  %s: to x=%d with %g\n", space->actions[actions[c]], x[space->target[e]],
                       weights[e]);
    }
    free(x);
    free(values);
    free(weights);
    free(actions);
    return ok;
}

int main(void)
{
    lw_constant_value values[] = {{"N", LW_SCALAR_INT, 3}, {"slip", LW_SCALAR_DOUBLE, 0.1}};
    lw_source source = {.text = walk, .values = values, .value_count = 2};
    lw_error err;
    lw_context *context = lw_context_new();
    lw_instance *model = lw_instance_load(context, &source, &err);
    const lw_state_space *space = model ? lw_instance_build(model, &err) : NULL;
    lw_status status = space && print_states(model, space, &err) ? LW_OK : err.status;
    if (status != LW_OK)
        fprintf(stderr, "%s\n", err.message);
    lw_instance_free(model);
    lw_context_free(context);
    return (int)status;
}
