/* The tokens of JSON. Numbers keep their own digits. */
#pragma once

#include "read/record.h"

typedef struct {
    const TextBlock *block;
    char *at;
    int64_t line;
    int depth;
    bool is_partial; /* the text may stop anywhere, which ends the scan without an error */
} JsonText;

/* Fails, saying what was expected at this place. */
bool json_expected(JsonText *in, const char *what);

/* The next character that is not white space; NUL at the end. */
static inline char json_peek(JsonText *in) {
    for (; (unsigned char)*in->at <= ' '; in->at++) {
        if (*in->at == '\n')
            in->line++;
        else if (*in->at != ' ' && *in->at != '\r' && *in->at != '\t')
            break;
    }
    return *in->at;
}

static inline bool json_take(JsonText *in, char wanted) {
    if (json_peek(in) != wanted) return false;
    in->at++;
    return true;
}

/* Loop over an array or object with
 *     for (bool more = json_enter(in, ']'); more; more = json_continue(in, ']'))
 * and tell the end from a fault by whether in->depth is back where it was. */
bool json_enter(JsonText *in, char closer);
bool json_leave(JsonText *in, char closer);

static inline bool json_continue(JsonText *in, char closer) {
    return json_take(in, ',') || json_leave(in, closer);
}

/* A member's name, as written, and its colon. */
bool json_key(JsonText *in, Cell *key);
bool json_skip(JsonText *in);
/* Decodes a value in place: null and objects as nothing, an array as its items joined by commas. */
bool json_cell(JsonText *in, Cell *cell);
