"use strict";

const path = require("node:path");

// Without the suffix, SQLite reports the true cause of a failed load.
function loadablePath() {
  return path.resolve(__dirname, "../../../build/package/libchainconc");
}

function load(connection) {
  connection.loadExtension(loadablePath());
}

module.exports = { load, loadablePath };
