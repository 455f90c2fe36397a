#include "api/participant_names.h"

typedef struct {
    const Study *study;
    const uint32_t *ids, *entities;
} Names;

static void read_name(sqlite3_context *sql, const void *data, size_t row) {
    const Names *names = data;
    const Labels *labels = names->study->labels;
    const Label *label = labels_find(labels, names->ids[row]);
    uint32_t entity = names->entities[row];
    const char *name = entity != NO_ID ? labels->entity_names[entity] : label ? label->name : NULL;
    sqlite3_result_text(sql, name, -1, SQLITE_TRANSIENT);
}

static void read_address_or_entity(sqlite3_context *sql, const void *data, size_t row) {
    const Names *names = data;
    char text[KEY_BUFFER_SIZE];
    if (names->ids[row] == NO_ID) {
        read_name(sql, data, row);
        return;
    }
    key_format(source_address(names->study->source, names->ids[row]), ADDRESS_WIDTH, text);
    sqlite3_result_text(sql, text, -1, SQLITE_TRANSIENT);
}

void result_participants(Call *call, const Study *study, const uint32_t *ids,
                         const uint32_t *entities) {
    Names *names = NEW(call->cx, Names, 1);
    if (!names) return;
    *names = (Names){study, ids, entities};
    if (study->specs->by_entity)
        result_computed(call, "participant", read_address_or_entity, names);
    else
        result_ids(call, "participant", ids);
    result_computed(call, "name", read_name, names);
}
