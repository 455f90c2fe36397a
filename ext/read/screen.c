/* Which records count: failed transactions, other events and other tokens do not. */
#include "base/hash.h"
#include "read/reading.h"

enum { WORD_TEXT_SIZE = 66, MOST_TOPICS = 4, LONGEST_TOKEN = 100 };

static const char TRANSFER[] = "0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef";
static const char DEPOSIT[] = "0xe1fffcc4923d04b559f4d29a8bfc6cda04eb5b0d3c460751c2402c5c5cc9109c";
static const char WITHDRAWAL[] =
    "0x7fcf532c15f0a6db0bd6d0e038bea71d30d808c7d98cb3bf7268a95bf5081b65";
/* ERC-1155's TransferSingle and TransferBatch. */
static const char MULTI_TOKEN_TRANSFERS[] =
    "0xc3d58168c5ae7397731d063d5bbf3d657854427343f4c083240f7aacaa2d0f62|"
    "0x4a39dc06d4c0dbc64b70af90fd698a233a518aa5d07e595d983b8c0526c8f7fb";
/* WETH and its copies on OP Stack chains, BNB Chain, Polygon, Avalanche and Gnosis, which log no
 * Transfer when they mint and burn. */
static const char WRAPPERS[] =
    "0xc02aaa39b223fe8d0a0e5c4f27ead9083c756cc2|0x4200000000000000000000000000000000000006|"
    "0xbb4cdb9cbd36b01bd1cbaebf2de08d9173bc095c|0x0d500b1d8e8ef31e21c99d1db9a6444d3adf1270|"
    "0xb31f66aa3c1e785363f0875a1b74e27b85fd66c7|0xe91d153e0b41518a2ce8dd3d7944fa863463a97d";

static const Key NATIVE = {(const uint8_t *)"native", sizeof "native" - 1};

static bool has_failed(const Record *record) {
    return cell_is_true(record->cell[FIELD_FAILED]) ||
           cell_is_failure(record->cell[FIELD_STATUS]) ||
           cell_is_failure(record->cell[FIELD_OUTER_STATUS]);
}

/* A call is known by a hash of its transaction and of each step down to it. */
static uint64_t first_call(const Record *record) {
    Cell hash = record->cell[FIELD_HASH];
    return hash.size ? hash_bytes(hash.text, hash.size) : 0;
}

static bool step_into_call(Cell *path, uint64_t *call) {
    while (path->size && !char_is_digit(*path->text)) *path = cell_after(*path, 1);
    Cell step = {path->text, cell_digits(*path)};
    if (!step.size) return false;
    *path = cell_after(*path, step.size);
    *call = checksum(step.text, step.size, *call);
    return true;
}

bool note_reverted_call(Reading *reading, const Record *record) {
    uint64_t call = first_call(record);
    if (!call || !has_failed(record)) return true;
    Cell path = record->cell[FIELD_TRACE_PATH];
    while (step_into_call(&path, &call)) {
    }
    return key_table_add(&reading->reverted, (Key){(uint8_t *)&call, sizeof call}) != NO_ID;
}

static bool is_under_reverted_call(const Reading *reading, const Record *record) {
    Cell path = record->cell[FIELD_TRACE_PATH];
    uint64_t call = first_call(record), above = call;
    for (; step_into_call(&path, &call); above = call)
        if (key_table_find(&reading->reverted, (Key){(uint8_t *)&above, sizeof above}) != NO_ID)
            return true;
    return false;
}

static int find_topics(const Record *record, Cell topics[MOST_TOPICS]) {
    int count = 0;
    for (Field field = FIELD_TOPICS; field <= FIELD_TOPIC3; field++) {
        Cell rest = record->cell[field];
        while (rest.size >= WORD_TEXT_SIZE && count < MOST_TOPICS) {
            bool found = cell_starts_hex(rest);
            if (found) *rest.text = '0';
            if (found) topics[count++] = (Cell){rest.text, WORD_TEXT_SIZE};
            rest = cell_after(rest, found ? WORD_TEXT_SIZE : 1);
        }
    }
    return count;
}

static Cell address_in_topic(Cell topic) {
    Cell address = cell_after(topic, WORD_TEXT_SIZE - ADDRESS_TEXT_SIZE);
    address.text[0] = '0';
    address.text[1] = 'x';
    return address;
}

static Skip decode_log(const Reading *reading, const Record *record, Screened *row) {
    Cell topics[MOST_TOPICS], data = record->cell[FIELD_DATA];
    int count = find_topics(record, topics);
    if (count < 2) return SKIP_OTHER_EVENT;
    row->value = (Cell){data.text, MIN(data.size, WORD_TEXT_SIZE)};
    if (count > 2 && cell_is(topics[0], TRANSFER)) {
        row->from = address_in_topic(topics[1]);
        row->to = address_in_topic(topics[2]);
        return count == 3 ? SKIP_NONE : SKIP_NFT;
    }
    if (count > 2) return cell_is(topics[0], MULTI_TOKEN_TRANSFERS) ? SKIP_NFT : SKIP_OTHER_EVENT;
    row->is_mint = cell_is(topics[0], DEPOSIT);
    row->is_burn = cell_is(topics[0], WITHDRAWAL);
    if ((!row->is_mint && !row->is_burn) || reading->options->wrapped == ANSWER_NO)
        return SKIP_OTHER_EVENT;
    row->from = row->to = address_in_topic(topics[1]);
    row->may_not_be_wrapping =
        !reading->options->wrapped && !cell_is(record->cell[FIELD_TOKEN], WRAPPERS);
    bool is_browsing = !reading->options->is_import && !reading->chosen_token.text;
    return row->may_not_be_wrapping && is_browsing ? SKIP_OTHER_EVENT : SKIP_NONE;
}

static bool is_nft(const Record *record) {
    Cell standard = record->cell[FIELD_STANDARD];
    if (standard.size && cell_is(standard, "erc20|erc-20|erc_20|bep20|bep-20")) return false;
    return !cell_is_null(record->cell[FIELD_TOKEN_ID]) || cell_is_nft(standard);
}

static bool is_zero(Cell number) {
    for (size_t i = 0; i < number.size; i++)
        if (number.text[i] != '0' && number.text[i] != '.' && number.text[i] != ',' &&
            number.text[i] != 'x')
            return false;
    return true;
}

static Skip screen_call(const Reading *reading, const Record *record, Screened *row) {
    Cell type = record->cell[FIELD_TRACE_TYPE], call_type = record->cell[FIELD_CALL_TYPE];
    if (reading->reverted.count && is_under_reverted_call(reading, record)) return SKIP_FAILED;
    if (cell_moves_nothing(type) || cell_moves_nothing(call_type)) return SKIP_NO_TRANSFER;
    row->is_mint = (reading->layout->traits & LAYOUT_REWARDS && !reading->from_constant.text) ||
                   (type.size && cell_is(type, "reward|genesis|synthetic_coinbase"));
    if (record->cell[FIELD_VALUE_OUT].size && is_zero(row->value))
        row->value = record->cell[FIELD_VALUE_OUT];
    /* cryo puts a miner in the sender's column, and a word of zeros for a contract never made. */
    if (row->to.size == WORD_TEXT_SIZE && is_zero(row->to)) row->to.size = 0;
    if (!cell_is_null(row->to) || reading->to_constant.text) return SKIP_NONE;
    row->to = row->is_mint ? row->from : record->cell[FIELD_CREATED];
    bool may_create = reading->layout->traits & (LAYOUT_NATIVE | LAYOUT_MAY_FAIL);
    return cell_is_null(row->to) && may_create ? SKIP_NO_RECIPIENT : SKIP_NONE;
}

static Key token_key(Cell cell) {
    Key key;
    size_t size = MIN(cell.size, LONGEST_TOKEN);
    return key_parse(cell.text, size, ADDRESS_WIDTH, (uint8_t *)cell.text, &key) ? key : (Key){0};
}

static bool key_reads(Key key, const char *text) {
    return key.size != ADDRESS_WIDTH &&
           text_equals((const char *)key.bytes, key.size - (key.size > ADDRESS_WIDTH), text);
}

/* `lenient` lets a row pass that gives an address where the choice is a symbol. */
static bool is_token(const GivenKey *choice, Key token, Cell symbol, bool lenient) {
    if (!choice->text || !token.size || key_equals(choice->key, token)) return true;
    bool row_is_native = key_equals(token, NATIVE);
    if (choice->key.size == ADDRESS_WIDTH) return token.size != ADDRESS_WIDTH && !row_is_native;
    if (key_reads(choice->key, "native")) return row_is_native || key_reads(token, "eth");
    if (key_reads(token, choice->text) || (row_is_native && key_reads(choice->key, "eth")))
        return true;
    if (symbol.size) return text_equals(symbol.text, symbol.size, choice->text);
    return lenient && token.size == ADDRESS_WIDTH;
}

static Skip screen_token(const Reading *reading, const Record *record, Screened *row) {
    Cell symbol = record->cell[FIELD_SYMBOL], token = record->cell[FIELD_TOKEN], unit = {0};
    if (row->value.size && !char_is_digit(row->value.text[row->value.size - 1]))
        unit = number_take_unit(&row->value);
    if (unit.size) {
        row->unit_shift = cell_is(unit, "wei") ? 0 : cell_is(unit, "gwei") ? 9 : -1;
        row->has_unit = row->unit_shift < 0;
        if (!symbol.size && !cell_is(unit, "wei|gwei|ether|token|tokens")) symbol = unit;
    }
    if (!cell_is_null(token)) {
        row->token = token_key(token);
    } else if (reading->layout->traits & LAYOUT_NATIVE) {
        row->token = NATIVE;
    } else if (!cell_is_null(symbol)) {
        row->token = token_key(symbol);
        symbol.size = 0;
    } else {
        row->token = reading->named_token.key;
    }
    bool is_choosing = reading->chosen_token.text || reading->ledger_token.text;
    if (!is_choosing) return SKIP_NONE;
    if (!row->token.size && mapping_has(&reading->file.mapping, FIELD_TOKEN))
        return SKIP_OTHER_TOKEN;
    return is_token(&reading->chosen_token, row->token, symbol, false) &&
                   is_token(&reading->ledger_token, row->token, symbol, true)
               ? SKIP_NONE
               : SKIP_OTHER_TOKEN;
}

bool tokens_agree(const Reading *reading, Key token, Key other) {
    if (key_equals(token, other)) return true;
    return (!token.size || !other.size) && !mapping_has(&reading->file.mapping, FIELD_TOKEN) &&
           !mapping_has(&reading->file.mapping, FIELD_SYMBOL);
}

Skip screen_record(const Reading *reading, const Record *record, Screened *row) {
    const Cell *cell = record->cell;
    const char *filter = reading->options->filter_value;
    *row = (Screened){cell[FIELD_FROM], cell[FIELD_TO], cell[FIELD_VALUE], .unit_shift = -1};
    if (record->is_footer) return SKIP_FOOTER;
    if (filter && !text_equals(cell[FIELD_FILTER].size ? cell[FIELD_FILTER].text : "",
                               cell[FIELD_FILTER].size, filter))
        return SKIP_FILTERED;
    if (reading->options->subject == OF_TRANSFERS) {
        if (has_failed(record)) return SKIP_FAILED;
        if (cell_is_true(cell[FIELD_REMOVED])) return SKIP_REMOVED;
        if (is_nft(record)) return SKIP_NFT;
        Skip skip = reading->layout->traits & LAYOUT_LOGS ? decode_log(reading, record, row)
                                                          : screen_call(reading, record, row);
        if (skip) return skip;
    }
    return screen_token(reading, record, row);
}
