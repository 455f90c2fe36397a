"""Runs jobs.json on raw.csv in a local Trino. Usage: run_trino.py DIRECTORY_OF_EXTRACTS PORT"""

import csv
import json
import re
import sys
import time
from pathlib import Path

import trino

TYPES = {"text": "varchar", "decimal": "decimal(38, 0)", "double": "double"}

# The session's zone must not move the days.
cursor = trino.dbapi.connect(
    host="127.0.0.1",
    port=int(sys.argv[2]),
    user="test",
    catalog="memory",
    timezone="Asia/Kathmandu",
).cursor()


def run(sql):
    return cursor.execute(sql).fetchall()


def wait_for_server():
    for _ in range(300):
        try:
            return run("SELECT count(*) FROM system.runtime.nodes")
        except (trino.exceptions.Error, trino.exceptions.HttpError):
            time.sleep(1)


def load_rows():
    run("CREATE SCHEMA erc20_ethereum")
    run("CREATE TABLE erc20_ethereum.lines (cell array(varchar))")
    lines = Path("raw.csv").read_text().splitlines()[1:]
    for start in range(0, len(lines), 2000):
        text = " ".join(lines[start : start + 2000])
        run(
            "INSERT INTO erc20_ethereum.lines "
            f"SELECT split(line, ',') FROM UNNEST(split('{text}', ' ')) AS t (line)"
        )


def run_job(job):
    run(
        f"""CREATE OR REPLACE VIEW erc20_ethereum.evt_Transfer AS
        SELECT from_hex(substr(cell[1], 3)) AS contract_address,
               from_hex(substr(cell[2], 3)) AS "from", from_hex(substr(cell[3], 3)) AS "to",
               try_cast(nullif(cell[4], '') AS {TYPES[job['value_type']]}) AS value,
               from_unixtime(CAST(cell[5] AS bigint), 'UTC') AS evt_block_time
        FROM erc20_ethereum.lines"""
    )
    extract = Path(sys.argv[1], f"trino_{job['extract']}.sql").read_text()
    try:
        rows = run(re.sub(r"{{(\w+)}}", lambda name: job[name[1]], extract))
    except trino.exceptions.TrinoQueryError as error:
        Path(f"{job['name']}.error").write_text(error.message)
        return
    Path(job["name"]).mkdir()
    with open(Path(job["name"], "result.csv"), "w", newline="") as file:
        csv.writer(file).writerows([[column.name for column in cursor.description], *rows])


wait_for_server()
load_rows()
for job in json.loads(Path("jobs.json").read_text()):
    run_job(job)
