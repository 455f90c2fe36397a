/* Whole files, delimited, JSON or gzipped. The input's first byte picks how it is read. */
#include "fuzz.h"
#include "read/label_rules.h"
#include "read/reader.h"

static const struct {
    Subject subject;
    int decimals; /* -1 to look at the file without importing it */
    const char *options[4];
} WAYS[] = {
    {OF_TRANSFERS, 18, {NULL}},
    {OF_TRANSFERS, -1, {"wrapped=yes"}},
    {OF_BALANCES, 6, {NULL}},
    {OF_LABELS, 0, {"kind=listed"}},
    {OF_TRANSFERS, 0, {"from=#1", "to=#2", "value=#3", "filter=#1:a"}},
    {OF_TRANSFERS, 77, {"token=x", "to_constant=b", "date_order=dmy", "decimal_mark=comma"}},
    {OF_BALANCES, -1, {"encoding=UTF-16"}},
    {OF_BLOCKS, -1, {NULL}},
};

static void check_key(Key key, uint32_t width) {
    char text[KEY_BUFFER_SIZE];
    uint8_t bytes[KEY_BUFFER_SIZE];
    Key again;
    require(key_parse(text, key_format(key, width, text), width, bytes, &again));
    require(key_equals(key, again));
}

static void check_batch(const Batch *batch, Subject subject) {
    for (size_t i = 0; i < batch->count && subject == OF_LABELS; i++) {
        const LabelRow *row = &batch->labels[i];
        require(row->address.size && cell_is_text(entity_of_name(row->name)));
        check_key(row->address, ADDRESS_WIDTH);
        kind_of_tags(row->tags);
    }
    for (size_t i = 0; i < batch->count && subject <= OF_BALANCES; i++) {
        const Transfer *row = &batch->rows[i];
        require(row->to.size && (row->from.size || subject == OF_BALANCES) && row->count > 0);
        check_key(row->from, ADDRESS_WIDTH);
        check_key(row->to, ADDRESS_WIDTH);
        check_key(row->hash, HASH_WIDTH);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size) return 0;
    size_t way = data[0] % COUNT_OF(WAYS);
    Context *cx = context_new(NULL);
    ReadOptions options = {WAYS[way].subject, .decimals = WAYS[way].decimals,
                           .is_import = WAYS[way].decimals >= 0};
    for (size_t i = 0; i < COUNT_OF(WAYS[way].options) && WAYS[way].options[i]; i++)
        require(options_add(cx, &options, WAYS[way].options[i]));
    Reader *reader = reader_open(cx, (Location){"input", data + 1, size - 1}, &options);
    require(reader || failed(cx));
    for (const Batch *batch; reader && (batch = reader_next(reader));)
        check_batch(batch, options.subject);
    if (failed(cx))
        require(cell_is_text(cell_of_string(context_message(cx))));
    else
        reader_summary(reader);
    context_free(cx);
    return 0;
}
