#include "oracles/games/formats/wildcards.h"

#include "base/memory.h"

#define MAX_ADDED_EDGES (1 << 24)

typedef struct {
    lw_game *game;
    uint32_t star;      /* the action */
    uint32_t listed;    /* the edges of the file */
    uint32_t *named;    /* a state's actions, agent by agent */
    uint32_t *place_of; /* by action: one more than its latest place in `named` */
    uint32_t first_named[LW_MAX_AGENTS + 1];
    lw_error *err;
} expansion;

static const uint32_t *actions_of(const lw_game *game, uint32_t edge)
{
    return lw_catalog_item(&game->joints, game->edges[edge].joint);
}

static bool list_named_actions(expansion *self, uint32_t state)
{
    const lw_game *game = self->game;
    uint32_t count = 0;
    for (uint32_t agent = 0; agent < game->agent_count; agent++) {
        for (uint32_t e = game->first_edge[state]; e < game->first_edge[state + 1]; e++) {
            uint32_t action = actions_of(game, e)[agent];
            if (action == self->star || self->place_of[action] > self->first_named[agent])
                continue;
            if (!LW_RESERVE(game->context, self->named, (size_t)count + 1, self->err))
                return false;
            self->named[count++] = action;
            self->place_of[action] = count;
        }
        self->first_named[agent + 1] = count;
    }
    for (uint32_t i = 0; i < count; i++)
        self->place_of[self->named[i]] = 0;
    return true;
}

/* The number of actions that an agent's place stands for, or 0 if it stays as it is. */
static uint32_t choices_of(const expansion *self, const uint32_t *pattern, uint32_t agent)
{
    return pattern[agent] == self->star ? self->first_named[agent + 1] - self->first_named[agent]
                                        : 0;
}

static uint32_t add_instance(const expansion *self, const uint32_t *pattern, uint64_t instance)
{
    lw_game *game = self->game;
    uint32_t actions[LW_MAX_AGENTS];
    for (uint32_t agent = 0; agent < game->agent_count; agent++) {
        uint32_t choices = choices_of(self, pattern, agent);
        actions[agent] =
            choices ? self->named[self->first_named[agent] + instance % choices] : pattern[agent];
        instance /= MAX(choices, 1);
    }
    return lw_catalog_add(game->context, &game->joints, actions,
                          game->agent_count * sizeof *actions, self->err);
}

static bool expand_edge(const expansion *self, uint32_t e)
{
    lw_game *game = self->game;
    lw_edge edge = game->edges[e];
    uint32_t pattern[LW_MAX_AGENTS];
    memcpy(pattern, actions_of(game, e), game->agent_count * sizeof *pattern);
    uint64_t count = 1;
    for (uint32_t agent = 0; agent < game->agent_count && count <= UINT32_MAX; agent++)
        count *= MAX(choices_of(self, pattern, agent), 1);
    if (count - 1 > MAX_ADDED_EDGES - (game->edge_count - self->listed))
        return lw_unsupported(self->err, (lw_where){.file = game->file},
                              "with those of state %s, the '*' in joint actions stand for more "
                              "than the limit of %d further moves",
                              lw_catalog_name(&game->states, edge.source), MAX_ADDED_EDGES);
    for (uint64_t instance = 0; instance < count; instance++) {
        edge.joint = add_instance(self, pattern, instance);
        if (edge.joint == LW_NONE || !lw_keep_going(game->context, self->err))
            return false;
        if (instance == 0)
            game->edges[e] = edge;
        else if (!lw_game_add_edge(game, edge, self->err))
            return false;
    }
    return true;
}

static bool expand_state(expansion *self, uint32_t state)
{
    const lw_game *game = self->game;
    uint32_t first = game->first_edge[state], end = game->first_edge[state + 1];
    if (first == end || game->edges[first].joint == LW_ANY_JOINT)
        return true;
    bool ok = list_named_actions(self, state);
    for (uint32_t e = first; ok && e < end; e++)
        ok = expand_edge(self, e);
    return ok;
}

bool lw_game_expand_wildcards(lw_game *game, lw_error *err)
{
    expansion self = {game, lw_catalog_find(&game->actions, "*", 1), game->edge_count, .err = err};
    if (self.star == LW_NONE)
        return true;
    bool ok = LW_RESERVE(game->context, self.place_of, game->actions.count, err);
    for (uint32_t state = 0; ok && state < game->states.count; state++)
        ok = expand_state(&self, state);
    lw_free(self.named);
    lw_free(self.place_of);
    return ok;
}
