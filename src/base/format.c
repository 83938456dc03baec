/* Doubles as text: the first of "%.15g", "%.16g" and "%.17g" that reads back as the same double.
 * A table of a million rows has millions of numbers, and trying each format takes microseconds.
 * So for everyday magnitudes the same text is found in exact 128-bit arithmetic. */
#include <float.h>
#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/number.h"

typedef unsigned __int128 wide;

#define LEAST_DIGITS UINT64_C(100000000000000) /* of DBL_DIG places */

static uint64_t power_of_five(int exponent)
{
    uint64_t result = 1;
    for (uint64_t base = 5; exponent; exponent /= 2, base *= base)
        result *= exponent % 2 ? base : 1;
    return result;
}

/* Writes 8 digits. The pairs do not wait for each other's divisions. */
static void write_eight(char *out, uint32_t digits)
{
    uint32_t high = digits / 10000, low = digits % 10000;
    uint32_t pairs[] = {high / 100, high % 100, low / 100, low % 100};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        out[2 * i] = (char)('0' + pairs[i] / 10);
        out[2 * i + 1] = (char)('0' + pairs[i] % 10);
    }
}

/* Writes digits * 10^-places as "%g" does, given that the exponent is from -99 to 14. */
static void write_decimal(char *out, uint64_t digits, int places)
{
    enum { EIGHT = 100000000 };
    char padded[24];
    char *first = padded, *end = padded + sizeof padded;
    write_eight(padded, digits / EIGHT / EIGHT);
    write_eight(padded + 8, digits / EIGHT % EIGHT);
    write_eight(padded + 16, digits % EIGHT);
    while (*first == '0')
        first++;
    int exponent = (int)(end - first) - 1 - places;
    bool scientific = exponent < -4;
    if (!scientific && exponent < 0)
        first += exponent;
    char *point = first + 1 + MAX(exponent, 0);
    while (end > point && end[-1] == '0')
        end--;
    out = mempcpy(out, first, point - first);
    if (end > point) {
        *out++ = '.';
        out = mempcpy(out, point, end - point);
    }
    char suffix[] = {'e', '-', (char)('0' + -exponent / 10), (char)('0' + -exponent % 10), '\0'};
    memcpy(out, scientific ? suffix : "\0\0\0\0", sizeof suffix);
}

static bool format_quickly(char *out, double value)
{
    if (!(value >= 1e-14 && value < 1e14))
        return false;
    int binary_exponent;
    uint64_t mantissa = (uint64_t)(frexp(value, &binary_exponent) * 0x1p53);
    int places = DBL_DIG - 1 - (int)floor(log10(value));
    uint64_t least = LEAST_DIGITS;
    for (wide spacing = (wide)power_of_five(places / 2) * power_of_five(places - places / 2);;
         places++, spacing *= 5, least *= 10) {
        /* value * 10^places is scaled / unit, and the next double is spacing / unit away. */
        int shift = DBL_MANT_DIG - binary_exponent - places;
        wide scaled = mantissa * spacing, unit = (wide)1 << shift;
        wide digits = scaled >> shift, error = scaled & (unit - 1);
        if (digits < least || digits >= 10 * least)
            return false; /* the logarithm was rounded across a whole number */
        bool up = 2 * error + digits % 2 > unit;
        /* Below a power of two, doubles are twice as dense. */
        int share = !up && mantissa == (uint64_t)1 << (DBL_MANT_DIG - 1) ? 4 : 2;
        if ((up ? unit - error : error) * share < spacing) {
            write_decimal(out, (uint64_t)digits + up, places);
            return true;
        }
    }
}

lw_formatted lw_format(double value)
{
    static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
    lw_formatted out = {"-0"};
    char *magnitude = out.text + (signbit(value) ? 1 : 0);
    if (value == 0)
        memcpy(magnitude, "0", 2);
    if (value == 0 || format_quickly(magnitude, fabs(value)))
        return out;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_ascii_formatd(out.text, sizeof out.text, formats[i], value);
        if (g_ascii_strtod(out.text, NULL) == value)
            break;
    }
    return out;
}

lw_formatted lw_format_rounded(double value, int digits)
{
    char format[16];
    g_snprintf(format, sizeof format, "%%.%dg", digits);
    lw_formatted out;
    g_ascii_formatd(out.text, sizeof out.text, format, value);
    return out;
}

lw_formatted lw_format_count(uint64_t count)
{
    lw_formatted digits, out = {""};
    int length = g_snprintf(digits.text, sizeof digits.text, "%" PRIu64, count);
    char *end = out.text;
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits.text[i];
    }
    return out;
}

const char *lw_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
