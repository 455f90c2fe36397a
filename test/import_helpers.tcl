# What the tests of importing share.
set A [address 1]
set B [address 2]
set C [address 3]
set TOKEN [address 100]
set OTHER [address 200]
set ZERO 0x[string repeat 0 40]

proc tx {number} { format 0x%064llx [expr {(0xb << 252) + $number}] }

proc new_ledger {{settings decimals=18}} {
    reset_db
    db eval "CREATE VIRTUAL TABLE t USING ledger($settings)"
}

proc sql_list {values} {
    join [lmap value $values {string cat ' [string map {' ''} $value] '}] ,
}

# Imports into the ledger `t`, and leaves the summary in $::summary. Returns the rows added.
proc import_path {subject args} {
    set ::summary [db onecolumn "SELECT import_${subject}([sql_list [list t {*}$args]])"]
    summary added
}

proc import_text {subject text args} { import_path $subject [write_file in.csv $text] {*}$args }

proc summary {args} {
    lmap path $args { db onecolumn {SELECT $::summary ->> ('$.' || $path)} }
}

proc total {source} { tcl::mathop::+ {*}[db eval "SELECT value FROM $source"] }

proc skipped {} { db eval {SELECT key, value FROM json_each($::summary, '$.skipped')} }

# Columns of the transfers that `text` gives in a new ledger, with the test's addresses by name.
proc transfers_in {text {columns {from_address, to_address, value}} args} {
    new_ledger
    import_text transfers $text {*}$args
    named [db eval "SELECT $columns FROM t ORDER BY rowid"]
}

proc named {rows} {
    string map [list $::A A $::B B $::C C $::ZERO zero $::TOKEN token $::OTHER other] $rows
}

# The script must fail with a message that matches the glob `pattern`.
proc do_refusal_test {name script pattern} {
    set error [catch {uplevel 1 $script} got]
    record $name [expr {$error && [string match $pattern $got]}] "error $pattern" $got
}

proc lines {args} { string cat [join $args \n] \n }

# JSON written with single quotes, and with Tcl's variables and commands.
proc json {text} { string map {' \"} [uplevel 1 [list subst -nocommands -nobackslashes $text]] }
