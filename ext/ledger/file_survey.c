#include "ledger/file_survey.h"

static void name_record(ImportRecord *record, const char *name) {
    size_t size = strlen(name), kept = MIN(size, FILE_NAME_SIZE - 1);
    memset(record->name, 0, sizeof record->name);
    memcpy(record->name, name + size - kept, kept);
}

void file_survey_start(FileSurvey *survey, Context *cx, const char *file) {
    *survey = (FileSurvey){{.time = EMPTY_SPAN, .block = EMPTY_SPAN}, .first_ends.cx = cx};
    name_record(&survey->record, file);
}

void file_survey_add(FileSurvey *survey, const Transfer *rows, size_t count) {
    trend_add(&survey->trend, rows, count);
    KeyTable *ends = &survey->first_ends;
    if (!ends->count) {
        key_table_add(ends, rows->from);
        key_table_add(ends, rows->to);
    }
    for (uint32_t end = 0; end < ends->count; end++) {
        Key wallet = key_table_get(ends, end);
        for (size_t i = 0; i < count && !survey->ruled_out[end]; i++)
            survey->ruled_out[end] =
                !key_equals(rows[i].from, wallet) && !key_equals(rows[i].to, wallet);
    }
    for (size_t i = 0; i < count; i++) {
        span_include(&survey->record.time, rows[i].time);
        span_include(&survey->record.block, rows[i].block);
    }
}

void file_survey_finish(FileSurvey *survey, const FileFacts *facts) {
    ImportRecord *record = &survey->record;
    record->hash = facts->hash;
    if (facts->part_of) {
        name_record(record, facts->part_of);
        record->flags |= IMPORT_IN_PARTS;
    } else if (facts->at_row_cap) {
        record->flags |= IMPORT_AT_ROW_CAP;
    }
    if (facts->is_sample) record->flags |= IMPORT_IS_SAMPLE;
    if (facts->token) sqlite3_snprintf(sizeof record->token, record->token, "%s", facts->token);
    for (uint32_t end = 0; end < survey->first_ends.count; end++) {
        Key wallet = key_table_get(&survey->first_ends, end);
        if (!survey->ruled_out[end] && record->rows >= FEWEST_WALLET_ROWS &&
            !key_equals(wallet, ZERO_ADDRESS))
            key_format(wallet, ADDRESS_WIDTH, record->wallet);
    }
}
