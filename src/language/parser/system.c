/* `system ... endsystem`. */
#include "language/parser/model_syntax.h"

static bool parse_parallel(lw_parser *parser, lw_system_syntax *system);

/* `a, b`, or `a<-b, c<-d` in a renaming, and then `closing`. */
static bool parse_actions(lw_parser *parser, lw_system_syntax *system, const char *closing)
{
    g_autoptr(GArray) actions = g_array_new(false, false, sizeof(lw_name_pair));
    do {
        lw_name_pair pair = {0};
        if (!lw_parse_placed_name(parser, "an action", &pair.from))
            return false;
        if (system->op == LW_SYSTEM_RENAME &&
            !(lw_parser_expect(parser, "<") && lw_parser_expect(parser, "-") &&
              lw_parse_placed_name(parser, "an action", &pair.to)))
            return false;
        g_array_append_val(actions, pair);
    } while (lw_parser_accept(parser, ","));
    system->action_count = actions->len;
    system->actions = lw_arena_array(parser->arena, actions);
    return lw_parser_expect(parser, closing);
}

static bool parse_primary(lw_parser *parser, lw_system_syntax *system)
{
    *system = (lw_system_syntax){.op = LW_SYSTEM_MODULE};
    if (parser->token.kind == LW_TOKEN_STRING) {
        *system = (lw_system_syntax){LW_SYSTEM_REFERENCE, .name.where = parser->token.where};
        system->name.text = lw_parse_string(parser, "the name of a system");
        return system->name.text != NULL;
    }
    if (!lw_parser_accept(parser, "("))
        return lw_parse_placed_name(parser, "the name of a module", &system->name);
    return lw_parser_descend(parser) && parse_parallel(parser, system) &&
           lw_parser_expect(parser, ")");
}

static bool parse_operand(lw_parser *parser, lw_system_syntax *system)
{
    int nesting = parser->nesting;
    if (!parse_primary(parser, system))
        return false;
    while (lw_parser_at(parser, "/") || lw_parser_at(parser, "{")) {
        const lw_system_syntax *inner = lw_arena_copy(parser->arena, system, 1, sizeof *system);
        *system = (lw_system_syntax){
            .name.where = parser->token.where, .operand_count = 1, .operands = inner};
        system->op = lw_parser_accept(parser, "/") ? LW_SYSTEM_HIDE : LW_SYSTEM_RENAME;
        if (!lw_parser_expect(parser, "{") || !parse_actions(parser, system, "}"))
            return false;
    }
    parser->nesting = nesting;
    return true;
}

/* `a |[x,y]| b`, which does not chain. */
static bool parse_restricted(lw_parser *parser, lw_system_syntax *system)
{
    if (!parse_operand(parser, system))
        return false;
    if (!lw_parser_at(parser, "|") || !lw_parser_sees(parser, 1, "["))
        return true;
    lw_system_syntax *operands = LW_ARENA_NEW(parser->arena, lw_system_syntax, 2);
    operands[0] = *system;
    *system = (lw_system_syntax){LW_SYSTEM_RESTRICTED, .name.where = lw_parser_take(parser).where,
                                 .operand_count = 2, .operands = operands};
    lw_parser_take(parser);
    if (!parse_actions(parser, system, "]") || !lw_parser_expect(parser, "|") ||
        !parse_operand(parser, &operands[1]))
        return false;
    return !lw_parser_at(parser, "|") || !lw_parser_sees(parser, 1, "[") ||
           lw_fail(parser->err, parser->token.where,
                   "add parentheses to say which composition comes first");
}

static int bars_ahead(const lw_parser *parser)
{
    int bars = 0;
    while (bars < 3 && lw_parser_sees(parser, bars, "|"))
        bars++;
    return bars;
}

/* Operands joined by `||`, or by the looser `|||`. */
static bool parse_joined(lw_parser *parser, int bars, lw_system_syntax *system)
{
    g_autoptr(GArray) operands = g_array_new(false, false, sizeof *system);
    lw_where where = parser->token.where;
    for (;;) {
        if (!(bars == 3 ? parse_joined(parser, 2, system) : parse_restricted(parser, system)))
            return false;
        g_array_append_val(operands, *system);
        if (bars_ahead(parser) != bars)
            break;
        for (int i = 0; i < bars; i++)
            lw_parser_take(parser);
    }
    if (operands->len > 1)
        *system = (lw_system_syntax){bars == 3 ? LW_SYSTEM_RESTRICTED : LW_SYSTEM_FULL,
                                     .name.where = where, .operand_count = operands->len,
                                     .operands = lw_arena_array(parser->arena, operands)};
    return true;
}

static bool parse_parallel(lw_parser *parser, lw_system_syntax *system)
{
    return parse_joined(parser, 3, system) &&
           (!lw_parser_at(parser, "|") || lw_parser_expected(parser, "one of ||, ||| and |[a,b]|"));
}

bool lw_parse_system(lw_parser *parser, lw_system_block *block)
{
    *block = (lw_system_block){.name.where = parser->previous.where};
    lw_token next = lw_parser_peek(parser, 1);
    bool body_follows = (next.kind == LW_TOKEN_NAME && !lw_token_is(next, "endsystem")) ||
                        next.kind == LW_TOKEN_STRING || lw_token_is(next, "(");
    if (parser->token.kind == LW_TOKEN_STRING && body_follows) {
        block->name.text = lw_parse_string(parser, "the name of a system");
        if (!block->name.text)
            return false;
    }
    return parse_parallel(parser, &block->body) && lw_parser_expect(parser, "endsystem");
}
