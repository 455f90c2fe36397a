#include "ledger/settings.h"

#include "base/decimal.h"
#include "base/key.h"
#include "base/text.h"
#include "ledger/label_table.h"

static char *unquote(Context *cx, const char *text, size_t size) {
    text_trim(&text, &size);
    char quote = size >= 2 && strchr("'\"`", text[0]) && text[size - 1] == text[0] ? text[0] : 0;
    Text plain = {.cx = cx};
    text_add_bytes(&plain, "", 0);
    for (size_t i = quote != 0; i < size - (quote != 0); i += 1 + (text[i] == quote))
        text_add_bytes(&plain, text + i, 1);
    return failed(cx) ? NULL : plain.chars;
}

static bool set_decimals(Context *cx, const char *value, LedgerSettings *settings) {
    int64_t decimals;
    if (!integer_parse(value, strlen(value), &decimals) || decimals < 0 || decimals > MAX_DECIMALS)
        return fail(cx, "decimals is %Q, but must be a whole number from 0 to %d", value,
                    MAX_DECIMALS);
    settings->decimals = (int)decimals;
    return true;
}

static bool set_token(Context *cx, const char *value, LedgerSettings *settings) {
    uint8_t buffer[KEY_BUFFER_SIZE];
    char text[KEY_BUFFER_SIZE];
    Key key;
    if (!key_parse(value, strlen(value), ADDRESS_WIDTH, buffer, &key) || !key.size)
        return fail(cx, "token is %Q, but must be the token's address", value);
    key_format(key, ADDRESS_WIDTH, text);
    return (settings->token = text_copy(cx, text)) != NULL;
}

static bool set_total_supply(Context *cx, const char *value, LedgerSettings *settings) {
    Decimal supply;
    if (!decimal_scan(value, strlen(value), &supply) || !(decimal_to_double(&supply) > 0))
        return fail(cx, "total_supply is %Q, but must be a positive number of tokens", value);
    settings->total_supply = value;
    return true;
}

static bool parse_word(Context *cx, const char *word, LedgerSettings *settings) {
    const char *key = word, *equals = strchr(word, '=');
    size_t size = equals ? (size_t)(equals - word) : 0;
    text_trim(&key, &size);
    const char *value = equals ? unquote(cx, equals + 1, strlen(equals + 1)) : "";
    if (!value) return false;
    if (text_equals(key, size, "decimals")) return set_decimals(cx, value, settings);
    if (text_equals(key, size, "token")) return set_token(cx, value, settings);
    if (text_equals(key, size, "total_supply")) return set_total_supply(cx, value, settings);
    if (text_equals(key, size, "labels") && *value) {
        settings->labels = value;
        return true;
    }
    return fail(cx,
                "cannot read %Q; a ledger takes decimals=N, token='0x...', labels=table and "
                "total_supply=N",
                word);
}

bool settings_parse(Context *cx, int count, const char *const *words, LedgerSettings *settings) {
    *settings = (LedgerSettings){.decimals = -1, .labels = DEFAULT_LABEL_TABLE};
    for (int i = 0; i < count; i++)
        if (!parse_word(cx, words[i], settings)) return false;
    return settings->decimals >= 0 ||
           fail(cx, "a ledger needs the token's decimals, as in USING ledger(decimals=18)");
}
