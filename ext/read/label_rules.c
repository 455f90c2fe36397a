#include "read/label_rules.h"

/* The first kind that has any of an address's tags wins. */
static const struct {
    const char *kind, *tags;
} KINDS[] = {
    {"burn", "burn"},
    {"exchange",
     "exchange|cex|abcc|ascendex|bgogo|binance|binance-deposit|bitcoin-suisse|bitfinex|bitget|"
     "bithumb|bitmart|bitmex|bitstamp|bittrex|bybit|changenow|cobinhood|coinbase|coinbit|coinhako|"
     "coinlist|coinmetro|coinone|coinsquare|coss-io|crex24|crypto-com|deribit|digifinex|ftx|"
     "gate-io|gate.io|gbx|gemini|hitbtc|hoo-com|hotbit|htx|huobi|korbit|kraken|kryptono|kucoin|"
     "latoken|lcx-ag|liquid|maskex|mexc|okex|okx|paribu|poloniex|quadrigacx|remitano|resfinex|"
     "tagz|tidex|topbtc|trade-io|upbit|yunbi|zb-com"},
    {"dex", "dex|uniswap|sushiswap|pancakeswap|balancer|curve|curve-fi|1inch|0x-protocol|bancor|"
            "kyber|kyberswap"},
    {"bridge", "bridge|arbitrum|optimism|polygon|polygon-matic|wormhole|multichain"},
    {"mev", "mev|mev-bot|flashbots"},
    {"defi", "defi|lending|aave|compound|maker"},
    {"malicious", "malicious|phish-hack|phishing|scam|exploit|heist"},
};

const char *kind_of_tags(Cell tags) {
    size_t best = COUNT_OF(KINDS);
    while (tags.size) {
        Cell tag = cell_take_item(&tags, ",");
        for (size_t i = 0; i < best; i++)
            if (cell_is(tag, KINDS[i].tags)) best = i;
    }
    return best < COUNT_OF(KINDS) ? KINDS[best].kind : NULL;
}

static Cell before(Cell text, const char *stop) {
    const char *found = memmem(text.text, text.size, stop, strlen(stop));
    return found ? (Cell){text.text, found - text.text} : text;
}

/* Takes the last word off, and returns it; nothing if it is the only one. */
static Cell take_last_word(Cell *text) {
    size_t start = text->size;
    while (start && !char_is_space(text->text[start - 1])) start--;
    if (!start) return (Cell){0};
    Cell word = cell_after(*text, start);
    *text = cell_trim((Cell){text->text, start});
    return word;
}

static bool is_number(Cell word) {
    return word.size && cell_digits(word) == word.size;
}

static bool is_serial(Cell word) {
    if (*word.text == '#') return is_number(cell_after(word, 1));
    if ((*word.text | 32) != 'v') return is_number(word);
    Cell minor = cell_after(word, 1), major = cell_take_item(&minor, ".");
    return is_number(major) && (major.size + 1 == word.size || is_number(minor));
}

static bool strip_suffix(Cell *name) {
    Cell rest = *name, word = take_last_word(&rest);
    if (!word.size) return false;
    bool strips = cell_is(word, "wallet")
                      ? cell_is(take_last_word(&rest), "hot|cold")
                      : is_serial(word) || cell_is(word, "deposit|hotwallet|coldwallet");
    if (strips) *name = rest;
    return strips;
}

static bool is_too_short(Cell name) {
    size_t characters = 0;
    for (size_t i = 0; i < name.size; i++) characters += (name.text[i] & 0xc0) != 0x80;
    return characters < 2;
}

Cell entity_of_name(Cell name) {
    static const char GENERIC[] =
        "mev bot|mev|bot|deployer|contract deployer|null address|fake_phishing|phishing|unlabelled|"
        "unlabelled contract|unlabelled routing contract|compromised contract|eoa|wallet|token|"
        "contract|unknown|suspected";
    static const char ACCUSING[] = "alert*|phish*|exploit*|scam*|victim*|hunter*|blocked*|heist*";
    if (!name.size) return name;
    Cell entity = cell_trim(before(before(name, ":"), "\xef\xbc\x9a"));
    while (strip_suffix(&entity)) {
    }
    if (is_too_short(entity) || cell_is(entity, GENERIC)) return (Cell){0};
    for (size_t i = 0; i < entity.size; i++)
        if (cell_is(cell_after(entity, i), ACCUSING)) return (Cell){0};
    return entity;
}
