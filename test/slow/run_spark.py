"""Runs jobs.json on raw.csv in a local Spark. Usage: run_spark.py DIRECTORY_OF_EXTRACTS"""

import json
import os
import sys
from pathlib import Path

from pyspark.sql import SparkSession

TYPES = {"text": "STRING", "decimal": "DECIMAL(38, 0)", "double": "DOUBLE"}

os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
SETTINGS = {
    "spark.master": "local[2]",
    "spark.ui.enabled": "false",
    "spark.sql.shuffle.partitions": "3",
    "spark.sql.adaptive.enabled": "false",  # so that a result comes in several files
    "spark.sql.session.timeZone": "Asia/Kathmandu",  # which must not move the days
}
spark = SparkSession.builder.config(map=SETTINGS).getOrCreate()
raw = spark.read.csv("raw.csv", header=True).cache()

for job in json.loads(Path("jobs.json").read_text()):
    # Mostly without ANSI mode, where an overflow is silent unless the extract catches it.
    spark.conf.set("spark.sql.ansi.enabled", job["value_type"] == "decimal")
    raw.selectExpr(
        "token_address",
        "from_address",
        "to_address",
        f"try_cast(value AS {TYPES[job['value_type']]}) AS value",
        "timestamp_seconds(CAST(unix_time AS BIGINT)) AS block_timestamp",
    ).createOrReplaceTempView("token_transfers")
    extract = Path(sys.argv[1], f"spark_{job['extract']}.sql").read_text()
    try:
        spark.sql(extract, job).write.csv(job["name"], header=True)
    except Exception as error:
        Path(f"{job['name']}.error").write_text(str(error).partition("\n")[0])
