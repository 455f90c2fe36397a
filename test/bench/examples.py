"""The example of each function in chainconc_help, reworded for each way of calling it."""

import re
from dataclasses import dataclass, field

TABLE, VIEW = "plain", "viewed"
DOORS_SQL = f"""CREATE TABLE {TABLE} AS SELECT * FROM token;
                CREATE VIEW {VIEW} AS SELECT * FROM token WHERE amount >= 0;"""
SCAN = "SELECT count(from_address), count(to_address), count(value), count(block_timestamp) FROM {}"
CALL = re.compile(r"FROM (\w+)\('sample'[^)]*\)")
# These examples call a second function on the source, or would take hours.
BUSIEST = "(SELECT address FROM address_activity('token') LIMIT 100)"
REWORDED = {
    "betweenness": "SELECT address, score FROM betweenness('sample', 200) LIMIT 10",
    "closure_score": "SELECT closure_score('sample', address) FROM BUSIEST",
    "closure_lift": "SELECT closure_lift('sample', address) FROM BUSIEST",
    "sample_wallets": "SELECT * FROM sample_wallets('sample', FIRST, 100)",
    "trace_funds": "SELECT * FROM trace_funds('sample', FIRST) LIMIT 10",
    "ledger_labels": "SELECT address, name FROM ledger_labels('sample') LIMIT 10",
}
TRAINED = """node_embeddings structural_roles embedding_drift evaluate_representations
             link_prediction predicted_links""".split()


@dataclass
class Ledger:
    """A database with the ledger `token` and DOORS_SQL, and how the examples must change for it."""

    name: str
    path: str
    arguments: dict = field(default_factory=dict)  # for each function that takes them
    words: dict = field(default_factory=dict)  # replaced in every example


class Example:
    def __init__(self, helps, name):
        self.helps, self.name = helps, name
        kind, topic, arguments, columns, example = helps[name]
        self.sql = REWORDED.get(name, example)
        self.is_table = kind == "table"
        self.writes = name.startswith(("import_", "write_"))
        self.reads_file = topic == "Importing" and "data/sample" in self.sql
        self.takes_source = arguments.startswith("source")
        self.takes_rows = kind in ("window", "aggregate") and not self.takes_source
        self.key = next(
            (c for c in columns.split(", ") if re.search("address$|^participant$", c)), None
        )
        if self.takes_rows:
            self.sql = re.sub(r"FROM .*", "FROM sample", self.sql).replace("balance", "amount")
            self.sql = re.sub(r"\btransfers\b", "(1 + unix_time % 3)", self.sql)

    def takes(self, function, argument):
        return re.search(rf"\b{argument}\b", self.helps[function][2])

    def on(self, ledger, source, sql=None):
        """The example, or other SQL of the same form, reading `source`."""
        sql = sql or self.sql
        given = {**ledger.arguments, **({"ledger": "'token'"} if source != "token" else {})}
        if self.helps[self.name][1] == "Learned structure" and "top_n" not in sql:
            given["top_n"] = 10000

        def with_arguments(call):
            terms = [f"{call[1]}.{k} = {v}" for k, v in given.items() if self.takes(call[1], k)]
            return call[0] + (f" JOIN (SELECT 1) ON {' AND '.join(terms)}" if terms else "")

        sql = CALL.sub(with_arguments, sql)
        if self.helps[self.name][1] == "Report" and source != "token":
            sql = re.sub(r"'\)", "', 'ledger=token')", sql, count=1)
        words = {"FIRST": "(SELECT address FROM BUSIEST)", "BUSIEST": BUSIEST, **ledger.words}
        for old, new in words.items():
            sql = sql.replace(old, new)
        sql = re.sub(r"FROM sample\b", f"FROM {source}", sql)
        return sql.replace("'sample'", f"'{source}'")

    def reading(self):
        """For an aggregate: the query that merely counts its arguments."""
        arguments = re.match(r"SELECT \w+\((.*)\) FROM", self.sql)[1].split(", ")
        counts = (f"count({argument})" for argument in arguments if re.search("[a-z]", argument))
        return f"SELECT {', '.join(counts)} FROM sample"

    def joined(self, ledger):
        """The function as the inner loop of a join, and then the join's two sides alone."""
        call = CALL.search(self.sql)
        rest = re.sub(r" (GROUP BY|LIMIT) .*", "", self.sql[call.end() :])
        column = self.key or self.helps[self.name][3].split(", ")[0]
        inner = self.on(ledger, "token", f"(SELECT {column} AS k {call[0]}{rest}) i")
        if self.key:
            outer, condition = "address_activity('token') o", " ON i.k = o.address"
        else:
            outer, condition = f"{BUSIEST} o", ""
        return (
            f"SELECT count(k) FROM {outer} CROSS JOIN {inner}{condition}",
            f"SELECT count(address) FROM {outer}",
            f"SELECT count(k) FROM {inner}",
        )
