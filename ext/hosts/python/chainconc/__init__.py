"""Concentration measures for token ledgers, as a SQLite extension.

    db = sqlite3.connect("study.db")
    chainconc.load(db)

`python -m chainconc` prints the library's path, for hosts that load it themselves.
"""

import sqlite3
from pathlib import Path


def loadable_path() -> str:
    """The library, without its suffix: SQLite then reports the true cause of a failed load."""
    return str(Path(__file__).resolve().with_name("libchainconc"))


def load(connection: sqlite3.Connection) -> None:
    """Adds chainconc to a connection, and leaves the loading of extensions switched off."""
    if not hasattr(connection, "enable_load_extension"):
        if not isinstance(connection, sqlite3.Connection):
            raise TypeError(f"expected a sqlite3.Connection, not {type(connection).__name__}")
        raise sqlite3.NotSupportedError(
            "this Python cannot load SQLite extensions; use your distribution's or conda-forge's, "
            "or build it with --enable-loadable-sqlite-extensions"
        )
    connection.enable_load_extension(True)
    try:
        connection.load_extension(loadable_path())
    finally:
        connection.enable_load_extension(False)
