// Answers each line of SQL with the seconds that it took to fetch its rows, or with its error.
"use strict";

const Database = require("better-sqlite3");
const [library, database] = process.argv.slice(2);
const db = new Database(database);
db.loadExtension(library);
require("node:readline")
  .createInterface({ input: process.stdin })
  .on("line", (sql) => {
    const start = process.hrtime.bigint();
    try {
      const statement = db.prepare(sql);
      if (statement.reader) statement.raw().all();
      else statement.run();
      console.log(Number(process.hrtime.bigint() - start) / 1e9);
    } catch (problem) {
      console.log(problem.message.replaceAll("\n", " "));
    }
  });
