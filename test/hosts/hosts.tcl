# What the tests of other hosts share.
set sample $root/data/sample
set examples $root/examples

# The output of a program. Its standard error counts only if it fails.
proc run {args} {
    if {![catch {exec {*}$args 2> errors.txt} output]} { return $output }
    error "$args: [string range [read_file errors.txt] end-900 end] $output"
}

proc run_in {directory args} {
    set back [pwd]
    cd $directory
    try { return [run {*}$args] } finally { cd $back }
}

# The standard error of a program that must fail.
proc complaint {args} {
    if {![catch {exec {*}$args 2> errors.txt}]} { error "$args succeeded" }
    read_file errors.txt
}

proc make {args} { run make -s -C $::root {*}$args }

proc import_sample {} {
    db eval {
        CREATE VIRTUAL TABLE token USING ledger(decimals=18);
        SELECT import_transfers('token', $::sample || '/transfers.csv');
        SELECT import_balances('token', $::sample || '/balances.csv');
        SELECT import_labels('token', $::sample || '/labels.csv');
    }
}

# The first Python that can load extensions and import `modules`; else counts a skip and is empty.
proc python_with {modules} {
    set probe "import sqlite3, tomllib, $modules; sqlite3.Connection.load_extension"
    foreach directory [split $::env(PATH) :] {
        if {![catch {exec $directory/python3 -c $probe}]} { return $directory/python3 }
    }
    skip "needs Python 3.11 that loads SQLite extensions, with $modules"
    return ""
}

proc pip_install {python target args} {
    run $python -m pip install --quiet --no-index --no-cache-dir --target $target {*}$args
}

proc npm_install {directory args} {
    file mkdir $directory
    write_file $directory/package.json {{"private": true}}
    run_in $directory npm install --no-audit --no-fund --no-package-lock {*}$args
}

proc npm_pack {} { return [pwd]/[run npm pack --silent $::root] }

# The bin directory of a conda-forge environment under build/; else counts a skip and is empty.
proc conda_environment {name args} {
    set directory $::root/build/conda/$name
    if {![have micromamba micromamba --version]} { return "" }
    run $::root/.ci/conda-environment $directory {*}$args
    return $directory/bin
}

proc free_port {} {
    set server [socket -server {} -myaddr 127.0.0.1 0]
    try { return [lindex [fconfigure $server -sockname] 2] } finally { close $server }
}

# Runs `script` while the server that `command` starts is listening on `port`.
proc with_server {command port script} {
    set process [exec {*}$command >& server.log &]
    try {
        for {set tries 0} {[catch {close [socket 127.0.0.1 $port]}]} {incr tries} {
            if {$tries == 1200} { error "no server: [string range [read_file server.log] end-900 end]" }
            after 200
        }
        uplevel 1 $script
    } finally {
        catch {exec kill $process}
    }
}

import_sample
set version [db onecolumn {SELECT chainconc_version()}]
# What every examples/study.* prints for the sample.
set ranges [join [db eval {
    SELECT format('%s HHI: %.1f to %.1f', layer, low, high)
    FROM spec_range('token') WHERE statistic = 'hhi'
}] \n]
if {![string match "balance HHI: *flow HHI: *" $ranges]} { error "no ranges: $ranges" }
