#include "report/notes.h"

#include <string.h>

static bool is_known(const Notes *notes, const char *part) {
    for (size_t i = 0; i < notes->count; i++)
        if (strstr(notes->items[i].text, part)) return true;
    return false;
}

/* Functions join their notes with semicolons, and many repeat those of their source. */
static void add_note(Context *cx, Notes *notes, Query query, const char *note) {
    Text fresh = {.cx = cx};
    while (note && !is_known(notes, note)) {
        const char *end = strstr(note, "; ");
        const char *part = end ? text_format(cx, "%.*s", (int)(end - note), note) : note;
        if (part && !is_known(notes, part)) text_add_note(&fresh, part);
        note = end ? end + 2 : NULL;
    }
    if (fresh.chars && RESERVE(cx, notes->items, notes->capacity, notes->count + 1))
        notes->items[notes->count++] = (Note){fresh.chars, query};
}

Notes notes_gather(Context *cx, const Subject *subject) {
    Notes notes = {NULL, 0, 0};
    for (Query query = 0; query < QUERIES; query++) {
        const Rows *rows = &subject->rows[query];
        /* The range runs the grid's notes together. */
        if (query == QUERY_RANGE && subject->rows[QUERY_GRID].sql) continue;
        add_note(cx, &notes, query, rows->refusal);
        for (size_t row = 0; row < rows->count; row++) {
            const char *column = rows_match(rows, row, "key", "note") ? "value" : "note";
            add_note(cx, &notes, query, rows_text(rows, row, column));
        }
    }
    return notes;
}
