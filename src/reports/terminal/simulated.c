/* What a simulation has found, for a reader and as JSON. */
#include <inttypes.h>
#include <math.h>

#include "base/floats.h"
#include "leeway/simulate.h"
#include "reports/escape.h"
#include "reports/json.h"
#include "reports/words.h"

enum { DIGITS = 6, LONGEST_TEXT = 10000 };

static void append_text(GString *out, const char *before, const char *text)
{
    g_autofree char *plain = text ? lw_text_plain(text, LONGEST_TEXT) : NULL;
    if (plain)
        g_string_append_printf(out, "%s%s", before, plain);
}

static bool is_contradicted(const lw_simulated *estimate)
{
    double room = isinf(estimate->computed) ? 0 : 1e-6 * fabs(estimate->computed);
    return estimate->computed + room < estimate->lower ||
           estimate->computed - room > estimate->upper;
}

char *lw_simulated_text(const lw_simulated *estimate)
{
    LW_DEFAULT_FLOATS(NULL);
    GString *out = g_string_new(NULL);
    append_text(out, "", estimate->name);
    append_text(out, estimate->name ? ": " : "", estimate->property);
    append_text(out, "\n  at         ", estimate->at);
    append_text(out, "\n  start      ", estimate->start ? estimate->start : "any, each as likely");
    g_string_append_printf(out, "\n  runs       %s with seed %" PRIu64 "%s\n",
                           lw_format_count(estimate->runs).text, estimate->seed,
                           isnan(estimate->computed) ? ", without building the model" : "");
    if (estimate->cut_off)
        g_string_append_printf(out,
                               "  cut off    %s after %s steps; the interval allows for any end to "
                               "them (see --steps)\n",
                               lw_format_count(estimate->cut_off).text,
                               lw_format_count(estimate->steps).text);
    if (!isnan(estimate->value))
        g_string_append_printf(out, "  estimate   %s\n",
                               lw_format_rounded(estimate->value, DIGITS).text);
    int digits = lw_digits_apart(estimate->lower, estimate->upper, DIGITS);
    g_string_append_printf(out, "  interval   %s to %s, with %s%% confidence\n",
                           lw_format_rounded(estimate->lower, digits).text,
                           lw_format_rounded(estimate->upper, digits).text,
                           lw_format_rounded(100 * estimate->confidence, 12).text);
    if (!isnan(estimate->computed))
        g_string_append_printf(
            out, "  computed   %s%s\n", lw_format_rounded(estimate->computed, DIGITS).text,
            is_contradicted(estimate) ? ", which is sound; the runs have missed it" : "");
    if (estimate->unanswered > 0)
        g_string_append_printf(
            out, "  no answer  with probability %s; the worst choices are taken there\n",
            lw_format_rounded(estimate->unanswered, DIGITS).text);
    if (estimate->has_threshold)
        g_string_append_printf(out, "  verdict    %s, %s\n", lw_verdict_word(estimate->verdict),
                               estimate->lacks_controller
                                   ? "as no one controller was found for all values of the 'forall'"
                               : estimate->verdict == LW_UNDECIDED
                                   ? "as the interval has the threshold"
                                   : "with that confidence");
    return g_string_free(out, FALSE);
}

char *lw_simulated_json(const lw_simulated *estimate)
{
    LW_DEFAULT_FLOATS(NULL);
    g_autoptr(json_t) object = json_pack(
        "{so so so so sI sI sI sI so so so sf so ss?}", "name", lw_json_text(estimate->name),
        "property", lw_json_text(estimate->property), "at", lw_json_text(estimate->at), "start",
        lw_json_text(estimate->start), "runs", (json_int_t)estimate->runs, "steps",
        (json_int_t)estimate->steps, "seed", (json_int_t)estimate->seed, "cut_off",
        (json_int_t)estimate->cut_off, "value", lw_json_number(estimate->value), "lower",
        lw_json_number(estimate->lower), "upper", lw_json_number(estimate->upper), "confidence",
        estimate->confidence, "computed", lw_json_number(estimate->computed), "verdict",
        estimate->has_threshold ? lw_verdict_word(estimate->verdict) : NULL);
    if (estimate->controlled)
        json_object_set_new(object, "unanswered", lw_json_number(estimate->unanswered));
    GString *out = g_string_new(NULL);
    lw_append_json(out, object, false);
    return g_string_free(out, FALSE);
}
