/* The labels that apply to a source's addresses. */
#pragma once

#include "source/source.h"

typedef struct {
    uint32_t id;
    uint32_t entity;                /* index into entity_names, or NO_ID */
    const char *name, *kind, *tags; /* each may be NULL; kind is in lower case */
} Label;

typedef struct {
    uint32_t count;
    Label *items; /* by ascending id; the built-in burn and issuer addresses are among them */
    uint32_t entity_count, first_entity_id;
    const char **entity_names;
    uint64_t fingerprint;
} Labels;

/* From the table or view called `table`, or from the source's own label table if that is NULL. */
const Labels *source_labels(Source *source, const char *table);
/* The same for the addresses that are one of `words`, a list that ends with NULL. Quicker, as the
 * others are not looked up in the source. */
const Labels *source_labels_among(Source *source, const char *table, const char *const *words);
/* NULL if the address has none. O(log labels). */
const Label *labels_find(const Labels *labels, uint32_t id);
/* A participant is an address or an entity. The ids of entities follow those of addresses. */
static inline uint32_t entity_id(const Labels *labels, uint32_t entity) {
    return labels->first_entity_id + entity;
}
/* The entity's name, or the address's; NULL if it has none. */
const char *participant_name(const Labels *labels, uint32_t id);
/* source_sort_by_address, but with entities first, by name. `labels` may be NULL if there is none.
 */
bool participants_sort(Source *source, const Labels *labels, uint32_t *items, size_t count,
                       const uint32_t *ids);
/* Whether the kind, or one of the tags, is `word`, in any case. */
bool label_is(const Label *label, const char *word);
/* Sets `bits` in marks[id] for every address that is `word`, and returns how many there are. */
uint32_t labels_mark(const Labels *labels, const char *word, uint8_t *marks, uint8_t bits);
