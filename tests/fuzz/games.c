/* Reads any text as a game, in either format. After a line of `%%` come formulas, which are checked
 * and explained. A game must read back the same size once it is written with one move per line. */
#include "oracles/families.h"
#include "oracles/games/formats/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_back(lw_context *context, const char *text)
{
    lw_error err;
    g_autoptr(lw_game) game = lw_game_read(context, "fuzz.game", text, &err);
    g_autofree char *lines = game ? lw_game_write_lines(game, &err) : NULL;
    if (!lines)
        return;
    g_autoptr(lw_game) again = lw_game_read(context, "again.game", lines, &err);
    g_assert(again || err.status == LW_UNSUPPORTED);
    g_assert(!again ||
             (again->states.count == game->states.count && again->edge_count == game->edge_count));
}

static void ignore(void *user, const lw_answer *answer)
{
    (void)user;
    (void)answer;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_utf8_make_valid((const char *)data, (gssize)size);
    g_auto(GStrv) parts = g_strsplit(text, "\n%%\n", 2);
    if (!parts[0] || !lw_game_family.recognise(parts[0]))
        return 0;
    lw_context *context = lw_context_new();
    lw_context_set_memory(context, (size_t)64 << 20);
    read_back(context, parts[0]);

    lw_error err;
    lw_query query = {"fuzz.game", .properties = (const char *const *)&parts[1]};
    lw_story story;
    lw_story_init(&story);
    if (lw_game_family.check(context, &query, parts[0], ignore, NULL, &err))
        lw_game_family.explain(&(lw_subject){context, &query, .text = parts[0]}, &story, &err);
    lw_story_clear(&story);
    lw_context_free(context);
    return 0;
}
