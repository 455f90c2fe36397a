#!/bin/sh
# Serves a study, read-only, with the queries of metadata.json. Needs datasette and the chainconc
# Python package. Usage: serve.sh study.db [OPTIONS OF DATASETTE...]
set -eu
# Visitors can run SQL, so this entry point leaves out the functions that touch files.
library=$(python3 -m chainconc)
exec datasette serve --load-extension "$library:chainconc_analysis_init" \
    --metadata "$(dirname "$0")/metadata.json" \
    --setting sql_time_limit_ms 20000 --setting suggest_facets off "$@"
