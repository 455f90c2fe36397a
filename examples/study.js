#!/usr/bin/env node
// The range of a token's HHI, from Node.js. Needs the packages chainconc and better-sqlite3.
// Usage: study.js DIRECTORY, which holds transfers.csv, balances.csv and labels.csv.
"use strict";

const path = require("node:path");
const Database = require("better-sqlite3");
const chainconc = require("chainconc");

const db = new Database(":memory:");
chainconc.load(db);

db.exec("CREATE VIRTUAL TABLE token USING ledger(decimals=18)");
for (const part of ["transfers", "balances", "labels"]) {
  db.prepare(`SELECT import_${part}('token', ?)`).get(path.join(process.argv[2], `${part}.csv`));
}

const ranges = "SELECT layer, low, high FROM spec_range('token') WHERE statistic = 'hhi'";
for (const { layer, low, high } of db.prepare(ranges).all()) {
  console.log(`${layer} HHI: ${low.toFixed(1)} to ${high.toFixed(1)}`);
}
