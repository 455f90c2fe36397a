#include "report/words.h"

#include <math.h>
#include <string.h>

#define DASH "–"

static const char *or_empty(const char *text) {
    return text ? text : "";
}

static const char *replacement(char c) {
    switch (c) {
    case '&': return "&amp;";
    case '<': return "&lt;";
    case '>': return "&gt;";
    case '"': return "&quot;";
    case '\n':
    case '\t': return NULL;
    default: return (unsigned char)c < ' ' ? " " : NULL; /* XML has no way to spell these */
    }
}

const char *escaped(Context *cx, const char *text) {
    Text safe = {.cx = cx};
    for (const char *at = or_empty(text); *at; at++) {
        const char *entity = replacement(*at);
        text_add_bytes(&safe, entity ? entity : at, entity ? strlen(entity) : 1);
    }
    return or_empty(safe.chars);
}

const char *escaped_short(Context *cx, const char *text, int most) {
    const char *start = text_format(cx, "%!.*s", most, or_empty(text));
    if (!start || strlen(start) == strlen(or_empty(text))) return escaped(cx, text);
    return escaped(cx, text_format(cx, "%!.*s…", most - 1, text));
}

/* Generous, because the reader's fonts are unknown. `c` is the character's first byte. */
static double character_width(unsigned char c) {
    if (c >= 0xe0 || strchr("MWmw@%", c)) return 11.6;
    if (c >= 0x80 || strchr("<>=+&#~^", c)) return 9.7;
    if (strchr(" .,:;'!|/()[]-Ifijlrt", c)) return 4.4;
    return c >= 'A' && c <= 'Z' ? 8.6 : 7.3;
}

const char *escaped_to_fit(Context *cx, const char *text, double width) {
    const double ellipsis = 11.6;
    double used = 0;
    int kept = 0;
    for (const unsigned char *at = (const unsigned char *)or_empty(text); *at; at++) {
        if ((*at & 0xc0) == 0x80) continue;
        used += character_width(*at);
        if (used > width) return escaped_short(cx, text, kept + 1);
        kept += used + ellipsis <= width;
    }
    return escaped(cx, text);
}

const char *escaped_sentence(Context *cx, const char *text) {
    char *sentence = text_format(cx, "%s.", text);
    if (!sentence) return "";
    bool starts_with_word = sentence[strspn(sentence, "abcdefghijklmnopqrstuvwxyz")] == ' ';
    if (starts_with_word && *sentence != ' ') *sentence += 'A' - 'a';
    return escaped(cx, sentence);
}

const char *number_words(Context *cx, double number) {
    if (isnan(number)) return DASH;
    if (fabs(number) < 99.95 || fabs(number) >= 1e15)
        return or_empty(text_format(cx, "%.3g", number));
    return or_empty(text_format(cx, "%,lld", llround(number)));
}

const char *compact_words(Context *cx, double number) {
    static const char *const SUFFIXES[] = {"", "k", "M", "B", "T"};
    double scaled = number;
    for (size_t i = 0; i < COUNT_OF(SUFFIXES); i++) {
        if (scaled < 999.5) return or_empty(text_format(cx, "%.3g%s", scaled, SUFFIXES[i]));
        scaled /= 1000;
    }
    return number_words(cx, number);
}

const char *percent_words(Context *cx, double share) {
    if (isnan(share)) return DASH;
    if (share > 0 && share < 1e-4) return "&lt;0.01%";
    return or_empty(text_format(cx, share > 0 && share < 0.01 ? "%.2f%%" : "%.1f%%", 100 * share));
}

const char *gini_words(Context *cx, double gini) {
    return isnan(gini) ? DASH : or_empty(text_format(cx, "%.3f", gini));
}

bool reads_alike(Context *cx, double a, double b) {
    return strcmp(number_words(cx, a), number_words(cx, b)) == 0;
}

const char *range_words(Context *cx, double low, double high) {
    if (reads_alike(cx, low, high)) return number_words(cx, low);
    return or_empty(text_format(cx, "%s" DASH "%s", number_words(cx, low), number_words(cx, high)));
}
