#include "report/notes.h"

/* Many functions repeat the notes of their source. */
static void add_note(Notes *notes, Text *known, Query query, const char *note) {
    Context *cx = known->cx;
    size_t start = known->size ? known->size + sizeof "; " - 1 : 0;
    text_merge_notes(known, note);
    const char *fresh = known->size > start ? text_copy(cx, known->chars + start) : NULL;
    if (fresh && RESERVE(cx, notes->items, notes->capacity, notes->count + 1))
        notes->items[notes->count++] = (Note){fresh, query};
}

Notes notes_gather(Context *cx, const Subject *subject) {
    Notes notes = {NULL, 0, 0};
    Text known = {.cx = cx};
    for (Query query = 0; query < QUERIES; query++) {
        const Rows *rows = &subject->rows[query];
        /* The range runs the grid's notes together. */
        if (query == QUERY_RANGE && subject->rows[QUERY_GRID].sql) continue;
        add_note(&notes, &known, query, rows->refusal);
        for (size_t row = 0; row < rows->count; row++) {
            const char *column = rows_match(rows, row, "key", "note") ? "value" : "note";
            add_note(&notes, &known, query, rows_text(rows, row, column));
        }
    }
    return notes;
}
