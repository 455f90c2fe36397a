#include "read/layouts.h"

#include <string.h>

// NOLINTBEGIN(bugprone-suspicious-missing-comma): lists of spellings are joined on purpose
#define BASE_UNIT_NAMES                                                                            \
    "rawamountprecise amountpreciseraw valuepreciseraw valuestring "                               \
    "rawamount|amountraw|rawvalue|valueraw|rawbalance|balanceraw|valuewei|amountwei|balancewei "   \
    "valuehex valuebinary"
#define TOKEN_UNIT_NAMES "tokens|valueeth|amounteth|balanceeth|valuetokens|amounttokens"
#define TOKEN_NAMES                                                                                \
    "tokenaddress tokencontractaddress tokencontract erc20 contractaddress "                       \
    "tokenmintaddress tokenmint mintaddress token mint"
#define SYMBOL_NAMES "tokensymbol symbol ticker assetsymbol asset currency coin tokenname"
#define CHAIN_NAMES "chainid blockchain chain network"
#define DECIMALS_NAMES "tokendecimal tokendecimals decimals"
#define DATE_NAMES "dateutc date blockdate day"
#define TIME_NAMES                                                                                 \
    "unixtime unixtimestamp blocktimestamp evtblocktime blocktime blocksignedat timestamp "        \
    "timestamputc datetimeutc datetime timeutc ts time " DATE_NAMES
#define BLOCK_NAMES "blocknumber evtblocknumber blockno blocknum blockheight blockid block"
#define EXPLORER_HASH "txhash|transactionhash|parenttransactionhash"

static const char *const USUAL_SPELLINGS[][FIELD_COUNT] = {
    [OF_TRANSFERS] =
        {
            [FIELD_TOKEN] = TOKEN_NAMES,
            [FIELD_FROM] = "fromaddress|from|fromaddr|addressfrom|fromaccount|fromwallet|fromid "
                           "sender|senderaddress|src|source|sourceaddress|payer argsfrom",
            [FIELD_TO] = "toaddress|to|toaddr|addressto|toaccount|towallet|toid "
                         "recipient|recipientaddress|receiver|receiveraddress|dst|dest|destination|"
                         "destinationaddress|target|targetaddress|payee argsto",
            [FIELD_VALUE] =
                BASE_UNIT_NAMES " amountprecise value|amount|quantity|qty|wad|"
                                "tokenvalue|tokenamount|" TOKEN_UNIT_NAMES " argsvalue valuef64",
            [FIELD_TIME] = TIME_NAMES,
            [FIELD_DATE] = DATE_NAMES,
            [FIELD_BLOCK] = BLOCK_NAMES,
            [FIELD_LOG_INDEX] = "logindex evtindex eventindex",
            [FIELD_HASH] =
                "transactionhash evttxhash txhash txnhash hash txid parenttransactionhash",
            [FIELD_TRANSFER_COUNT] =
                "transfercount transfers txcount ntransfers numtransfers count",
            [FIELD_SYMBOL] = SYMBOL_NAMES,
            [FIELD_CHAIN] = CHAIN_NAMES,
            [FIELD_DECIMALS] = DECIMALS_NAMES,
            [FIELD_CREATED] = "receiptcontractaddress creates",
            [FIELD_FAILED] = "iserror failed error",
            [FIELD_STATUS] =
                "receiptstatus txreceiptstatus success tracesucceeded tracestatus status",
            [FIELD_OUTER_STATUS] = "txsuccess txsucceeded txstatus",
            [FIELD_REMOVED] = "removed eventremoved",
            [FIELD_STANDARD] = "tokentype tokenstandard standard",
            [FIELD_TOKEN_ID] = "erc721tokenid nfttokenid tokenid",
            [FIELD_CALL_TYPE] = "calltype actioncalltype",
        },
    [OF_BALANCES] =
        {
            [FIELD_TOKEN] = TOKEN_NAMES,
            [FIELD_TO] = "address|holderaddress|tokenholderaddress|addresshash "
                         "holder|account|wallet|owner|addr|delegate *address",
            [FIELD_VALUE] = BASE_UNIT_NAMES
            " balance|tokenbalance|ethbalance|amount|quantity|value|"
            "tokenholderquantity|" TOKEN_UNIT_NAMES " votes|votescount|votingpower",
            [FIELD_SYMBOL] = SYMBOL_NAMES,
            [FIELD_CHAIN] = CHAIN_NAMES,
            [FIELD_DECIMALS] = DECIMALS_NAMES,
        },
    [OF_LABELS] =
        {
            [FIELD_TO] = "address account|wallet|addr|holder *address",
            [FIELD_NAME] = "name nametag addressnametag addressname labelname label extrainfo",
            [FIELD_ENTITY] = "entity entityname owner",
            [FIELD_KIND] = "kind category labeltype type",
            [FIELD_TAGS] = "tags labels tag",
            [FIELD_SCOPE] = "ledger",
        },
    [OF_BLOCKS] = {[FIELD_TIME] = TIME_NAMES, [FIELD_BLOCK] = BLOCK_NAMES " number height"},
};

/* Where the chain's own coin moves, a contract address is that of a new contract. */
#define NATIVE_COLUMNS [FIELD_TOKEN] = "", [FIELD_CREATED] = "contractaddress"

// clang-format off
static const Layout LAYOUTS[] = {
    {"chainconc", OF_TRANSFERS, "fromaddress toaddress value amount unixtime|transfers", UNITS_BASE,
     .spellings = {[FIELD_VALUE] = "value"}},
    {"event logs", OF_TRANSFERS, "topics|topic0 data", UNITS_BASE, LAYOUT_LOGS,
     .spellings = {[FIELD_TOKEN] = "address contractaddress", [FIELD_FROM] = "", [FIELD_TO] = "",
                   [FIELD_VALUE] = "", [FIELD_LOG_INDEX] = "logindex eventindex index",
                   [FIELD_TOPICS] = "topics topic0", [FIELD_TOPIC1] = "topic1",
                   [FIELD_TOPIC2] = "topic2", [FIELD_TOPIC3] = "topic3", [FIELD_DATA] = "data"}},
    {"Alchemy transfers", OF_TRANSFERS, "rawcontractvalue", UNITS_BASE, LAYOUT_NATIVE, 1000,
     .spellings = {[FIELD_TOKEN] = "rawcontractaddress", [FIELD_VALUE] = "rawcontractvalue",
                   [FIELD_TIME] = "metadatablocktimestamp", [FIELD_LOG_INDEX] = "uniqueid",
                   [FIELD_DECIMALS] = "rawcontractdecimal", [FIELD_STANDARD] = "category"}},

    /* Unlike every other status, this one is 0 for success. */
    {"Etherscan internal transactions", OF_TRANSFERS, "txto valuein* valueout*", UNITS_TOKEN,
     LAYOUT_NATIVE, 5000,
     .spellings = {NATIVE_COLUMNS, [FIELD_TO] = "txto", [FIELD_VALUE] = "valuein*",
                   [FIELD_VALUE_OUT] = "valueout*", [FIELD_FAILED] = "status", [FIELD_STATUS] = "",
                   [FIELD_CALL_TYPE] = "type"}},
    {"Etherscan transactions", OF_TRANSFERS, EXPLORER_HASH " valuein* valueout*", UNITS_TOKEN,
     LAYOUT_NATIVE | LAYOUT_MAY_FAIL, 5000,
     .spellings = {NATIVE_COLUMNS, [FIELD_VALUE] = "valuein*", [FIELD_VALUE_OUT] = "valueout*"}},
    {"Etherscan address tokens", OF_TRANSFERS,
     EXPLORER_HASH " unixtimestamp from contractaddress tokensymbol", UNITS_TOKEN, .row_cap = 5000,
     .spellings = {[FIELD_VALUE] = "tokenvalue value quantity"}},
    {"Etherscan token transfers", OF_TRANSFERS, EXPLORER_HASH " blockno|unixtimestamp quantity",
     UNITS_TOKEN, .row_cap = 5000, .spellings = {[FIELD_VALUE] = "quantity"}},
    {"Etherscan token transfers", OF_TRANSFERS, EXPLORER_HASH " unixtimestamp datetime* from value",
     UNITS_TOKEN, .row_cap = 5000},
    {"Etherscan transactions page", OF_TRANSFERS, EXPLORER_HASH " datetimeutc amount txnfee",
     UNITS_TOKEN, LAYOUT_NATIVE | LAYOUT_MAY_FAIL,
     .caveat = "a page's amounts are shortened for display; the CSV export has them in full",
     .spellings = {[FIELD_VALUE] = "amount"}},
    {"Etherscan transfers page", OF_TRANSFERS, EXPLORER_HASH " datetimeutc amount fromnametag",
     UNITS_TOKEN,
     .caveat = "a page's amounts are shortened for display; the CSV export has them in full",
     .spellings = {[FIELD_VALUE] = "amount"}},
    {"Etherscan API tokentx", OF_TRANSFERS, "hash timestamp contractaddress tokendecimal",
     UNITS_BASE, .row_cap = 10000},
    {"Etherscan API txlistinternal", OF_TRANSFERS, "iserror traceid|errcode", UNITS_BASE,
     LAYOUT_NATIVE, 10000, .spellings = {NATIVE_COLUMNS, [FIELD_CALL_TYPE] = "calltype type"}},
    {"Etherscan API txlist", OF_TRANSFERS, "iserror txreceiptstatus|nonce", UNITS_BASE,
     LAYOUT_NATIVE, 10000, .spellings = {NATIVE_COLUMNS}},
    {"Etherscan API mined blocks", OF_TRANSFERS, "blockreward", UNITS_BASE,
     LAYOUT_NATIVE | LAYOUT_REWARDS, 10000, "rewards for uncle blocks are not included",
     {[FIELD_TO] = "blockminer miner", [FIELD_VALUE] = "blockreward"}},

    {"Blockscout token transfers", OF_TRANSFERS, "tokenstransferred", UNITS_BASE, .row_cap = 10000,
     .spellings = {[FIELD_VALUE] = "tokenstransferred"}},
    {"Blockscout transactions", OF_TRANSFERS, "txhash fromaddress contractaddress value errcode",
     UNITS_BASE, LAYOUT_NATIVE, 10000, .spellings = {NATIVE_COLUMNS, [FIELD_FAILED] = "errcode"}},
    {"Blockscout API token transfers", OF_TRANSFERS, "fromhash totalvalue", .units = UNITS_BASE,
     .spellings = {[FIELD_TOKEN] = "tokenaddresshash tokenaddress", [FIELD_FROM] = "fromhash",
                   [FIELD_TO] = "tohash", [FIELD_VALUE] = "totalvalue"}},
    {"Blockscout API transactions", OF_TRANSFERS, "fromhash value", UNITS_BASE, LAYOUT_NATIVE,
     .spellings = {[FIELD_FROM] = "fromhash", [FIELD_TO] = "tohash",
                   [FIELD_CREATED] = "createdcontracthash", [FIELD_CALL_TYPE] = "type"}},
    {"Blockchair", OF_TRANSFERS, "blockid sender recipient value", UNITS_BASE,
     LAYOUT_NATIVE | LAYOUT_BARE_HEX,
     .spellings = {[FIELD_STATUS] = "transferred", [FIELD_TRACE_TYPE] = "type"}},

    {"traces", OF_TRANSFERS, "traceaddress|tracetype", UNITS_LIKELY_BASE,
     LAYOUT_NATIVE | LAYOUT_MAY_FAIL,
     .spellings = {[FIELD_TOKEN] = "",
                   [FIELD_FROM] = "fromaddress from actionfrom",
                   [FIELD_TO] = "toaddress to actionto",
                   [FIELD_VALUE] = BASE_UNIT_NAMES " value actionvalue amountprecise amount",
                   [FIELD_CREATED] = "resultaddress address",
                   [FIELD_TRACE_TYPE] = "tracetype actiontype type",
                   [FIELD_TRACE_PATH] = "traceaddress"}},
    {"cryo native transfers", OF_TRANSFERS, "transferindex valuestring|valuebinary|valuef64",
     .traits = LAYOUT_NATIVE,
     .caveat = "this export cannot tell reverted and delegate calls from transfers; its traces can"},
    {"cryo ERC-20 transfers", OF_TRANSFERS, .signature = "erc20 valuestring|valuebinary|valuef64"},
    {"Dune events", OF_TRANSFERS, "evtindex|evtblocktime|evtblocknumber",
     .units = UNITS_LIKELY_BASE},
    {"Flipside", OF_TRANSFERS, .signature = "txhash rawamountprecise|amountprecise"},
    {"transactions", OF_TRANSFERS, "hash|transactionhash|txhash nonce|receiptstatus",
     UNITS_LIKELY_BASE, .traits = LAYOUT_NATIVE | LAYOUT_MAY_FAIL},
    {"BigQuery transactions", OF_TRANSFERS, "hash fromaddress toaddress value blocktimestamp",
     .traits = LAYOUT_MAY_FAIL},
    {"BigQuery token transfers", OF_TRANSFERS,
     .signature = "fromaddress|from toaddress|to value tokenaddress|transactionhash|evttxhash"},
    {"transfers", OF_TRANSFERS, .signature = ""},

    {"Etherscan holders", OF_BALANCES, "holderaddress balance", .units = UNITS_TOKEN},
    {"Etherscan holders page", OF_BALANCES, "rank address quantity* percentage", UNITS_TOKEN,
     .spellings = {[FIELD_VALUE] = "quantity*"}},
    {"Etherscan API holders", OF_BALANCES, "tokenholderquantity", .units = UNITS_BASE},
    {"balances", OF_BALANCES, .signature = ""},

    {"Etherscan label page", OF_LABELS, "address nametag txncount", .traits = LAYOUT_NAMED_BY_TAG},
    {"labels", OF_LABELS, .signature = ""},

    {"blocks", OF_BLOCKS, .signature = ""},
};
// clang-format on
// NOLINTEND(bugprone-suspicious-missing-comma)

void plain_name_add(PlainName *name, const char *text, size_t size) {
    size_t length = strlen(name->text);
    for (size_t i = 0; i < size && length < PLAIN_NAME_SIZE - 1; i++) {
        unsigned char c = (unsigned char)text[i];
        if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
        /* `Value ($)` and `Value %` are not `value`. */
        if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '$' || c == '%' || c >= 0x80)
            name->text[length++] = (char)c;
    }
    name->text[length] = 0;
}

static bool spelling_fits(const char *spelling, size_t size, const char *name) {
    size_t length = strlen(name);
    if (spelling[0] == '*')
        return length >= size - 1 &&
               memcmp(name + length - (size - 1), spelling + 1, size - 1) == 0;
    if (spelling[size - 1] == '*') return strncmp(name, spelling, size - 1) == 0;
    return length == size && memcmp(name, spelling, size) == 0;
}

int spelling_tier(const char *spellings, const PlainName *name) {
    for (int tier = 0; *spellings;) {
        size_t size = strcspn(spellings, " |");
        if (spelling_fits(spellings, size, name->text)) return tier;
        spellings += size;
        if (*spellings) tier += *spellings++ == ' ';
    }
    return -1;
}

static bool signature_fits(const char *signature, const PlainName *names, int count) {
    unsigned missing = *signature != 0;
    for (const char *c = signature; *c; c++)
        if (*c == ' ') missing = missing << 1 | 1;
    for (int i = 0; i < count; i++) {
        int tier = spelling_tier(signature, &names[i]);
        if (tier >= 0) missing &= ~(1U << tier);
    }
    return missing == 0;
}

const Layout *layout_recognise(Subject subject, const PlainName *names, int count) {
    const Layout *layout = LAYOUTS;
    while (layout->subject != subject || !signature_fits(layout->signature, names, count)) layout++;
    return layout;
}

const char *layout_spellings(const Layout *layout, Field field) {
    if (layout->spellings[field]) return layout->spellings[field];
    const char *usual = USUAL_SPELLINGS[layout->subject][field];
    return usual ? usual : "";
}

Units units_of_name(const PlainName *name) {
    static const char *const NAMES[] = {
        [UNITS_LIKELY_BASE] = "value|valuef64|argsvalue|wad|ethbalance",
        [UNITS_LIKELY_TOKEN] = "amount|quantity|qty|tokenvalue|tokenamount",
        [UNITS_BASE] = BASE_UNIT_NAMES,
        [UNITS_TOKEN] = "amountprecise|" TOKEN_UNIT_NAMES,
    };
    for (Units units = UNITS_LIKELY_BASE; units <= UNITS_TOKEN; units++)
        if (spelling_tier(NAMES[units], name) >= 0) return units;
    return UNITS_UNKNOWN;
}
