#include "read/mapping.h"

#include "base/decimal.h"
#include "base/text.h"

#include <limits.h>
#include <string.h>

bool header_from_names(Context *cx, const char *const *names, int count, Header *header) {
    PlainName *plain = NEW_ZEROED(cx, PlainName, count);
    if (!plain) return false;
    for (int i = 0; names && i < count; i++) plain_name_add(&plain[i], names[i], strlen(names[i]));
    *header = (Header){count, names, plain};
    return true;
}

const char *header_words(Context *cx, const Header *header) {
    enum { MOST_SHOWN = 40 };
    Text words = {.cx = cx};
    for (int i = 0; i < MIN(header->count, MOST_SHOWN); i++)
        if (*header->names[i]) text_add_item(&words, ", ", "%!.70s", header->names[i]);
    if (header->count > MOST_SHOWN) text_add(&words, ", ...");
    return words.chars ? words.chars : "none";
}

int header_find(const Header *header, const char *choice) {
    size_t size = strlen(choice);
    int64_t position;
    if (*choice == '#' && integer_parse(choice + 1, size - 1, &position))
        return position >= 1 && position <= header->count ? (int)position - 1 : -1;
    if (!header->names) return -1;
    for (int i = 0; i < header->count; i++)
        if (text_equals(choice, size, header->names[i])) return i;
    PlainName plain = {0};
    plain_name_add(&plain, choice, size);
    for (int i = 0; *plain.text && i < header->count; i++)
        if (strcmp(plain.text, header->plain[i].text) == 0) return i;
    return -1;
}

static bool is_taken(const Mapping *mapping, int column) {
    for (Field field = 0; field < FIELD_FILTER; field++)
        if (mapping->column[field] == column) return true;
    return false;
}

static void place_by_spelling(Mapping *mapping, Field field) {
    const char *spellings = layout_spellings(mapping->layout, field);
    int best = INT_MAX;
    for (int i = 0; i < mapping->header.count; i++) {
        int tier = spelling_tier(spellings, &mapping->header.plain[i]);
        if (tier < 0 || tier > best || is_taken(mapping, i)) continue;
        mapping->rival[field] = tier == best ? i : -1;
        if (tier < best) mapping->column[field] = i;
        best = tier;
    }
}

void mapping_make(Mapping *mapping, Subject subject, const Header *header,
                  const char *const choices[FIELD_COUNT]) {
    *mapping = (Mapping){.header = *header,
                         .layout = layout_recognise(subject, header->plain, header->count)};
    for (Field field = 0; field < FIELD_COUNT; field++) {
        bool chosen = choices && choices[field];
        mapping->column[field] = chosen ? header_find(header, choices[field]) : -1;
        mapping->rival[field] = -1;
        mapping->chosen[field] = chosen;
    }
    for (Field field = 0; field < FIELD_COUNT; field++)
        if (!mapping->chosen[field]) place_by_spelling(mapping, field);
}

Units mapping_units(const Mapping *mapping) {
    const Layout *layout = mapping->layout;
    if (!mapping_has(mapping, FIELD_VALUE)) return layout->units;
    const PlainName *name = &mapping->header.plain[mapping->column[FIELD_VALUE]];
    Units by_name = units_of_name(name);
    if (by_name >= UNITS_BASE || layout->units == UNITS_UNKNOWN) return by_name;
    return spelling_tier(layout_spellings(layout, FIELD_VALUE), name) >= 0 ? layout->units
                                                                           : by_name;
}
