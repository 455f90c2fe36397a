#include "measure/spec.h"

#include "base/text.h"

const char *const LAYER_WORDS[] = {"balance", "flow"},
                  *const POPULATION_WORDS[] = {"all", "active"},
                  *const DIRECTION_WORDS[] = {"out", "in"},
                  *const UNIT_WORDS[] = {"address", "entity"};

char *excluding_next(Context *cx, const char **rest) {
    if (!*rest) return NULL;
    const char *word = *rest;
    size_t size = strcspn(word, "+,");
    *rest = word[size] ? word + size + 1 : NULL;
    text_trim(&word, &size);
    return text_lower(text_format(cx, "%.*s", (int)size, word));
}

const char *excluding_parse(Context *cx, Layer layer, const char *text) {
    if (!text) return layer == LAYER_FLOW ? "burn" : "none";
    Text joined = {.cx = cx};
    const char *rest = text;
    for (const char *kind; (kind = excluding_next(cx, &rest));) {
        if (!*kind || (strcmp(kind, "none") == 0 && (rest || joined.size)))
            context_fail(
                cx, PLAIN_ERROR,
                "excluding is %Q, but must be none, or label kinds or tags joined by +, such "
                "as burn+issuer; the usual kinds are burn, mint, issuer, exchange, dex, "
                "bridge, defi, mev and malicious",
                text);
        text_add_item(&joined, "+", "%s", kind);
    }
    return failed(cx) ? NULL : joined.chars;
}

const char *spec_words(Context *cx, const Spec *spec) {
    const char *excluding = strcmp(spec->excluding, "none") == 0 ? "nothing" : spec->excluding;
    if (spec->layer == LAYER_BALANCE)
        return text_format(cx, "balance, %s holders, excluding %s, by %s",
                           POPULATION_WORDS[spec->active_only], excluding,
                           UNIT_WORDS[spec->by_entity]);
    return text_format(cx, "flow %s, %s%s, excluding %s, by %s", DIRECTION_WORDS[spec->direction],
                       spec_has_windows(spec) ? "per " : "", spec->period.words, excluding,
                       UNIT_WORDS[spec->by_entity]);
}

unsigned specs_columns(const Spec *specs, size_t count) {
    unsigned columns = WITH_VALUE;
    for (size_t i = 0; i < count; i++)
        if (specs[i].layer == LAYER_FLOW) columns |= period_columns(specs[i].period);
    return columns;
}

const char *const *specs_kinds(Context *cx, const Spec *specs, size_t count) {
    Text all = {.cx = cx};
    text_add(&all, "burn+mint");
    for (size_t i = 0; i < count; i++) text_add(&all, "+%s", specs[i].excluding);
    const char **kinds = NEW(cx, const char *, all.size), *rest = all.chars;
    for (size_t i = 0; kinds && (kinds[i] = excluding_next(cx, &rest));) i++;
    return failed(cx) ? NULL : kinds;
}
