# What the collector's tests share: starting it, and a mock chain served on loopback, both as a
# JSON-RPC node and as an Etherscan-compatible API.
source $test_dir/hosts/hosts.tcl
source $test_dir/import_helpers.tcl

set python [python_with urllib.request]
set env(no_proxy) 127.0.0.1
unset -nocomplain env(CHAINCONC_URL)

# Starts the collector on the ledger `t` of c.db.
proc start_collector {command args} {
    set ::output {}
    set ::collector [open |[list $::python $::root/examples/collector/collect.py $command c.db t \
        {*}$args --extension $::library 2>@1]]
    fconfigure $::collector -blocking 0
    fileevent $::collector readable {
        append ::output [read $::collector]
        if {[eof $::collector]} { set ::ended 1 }
    }
}

proc signal_collector {signal} { exec sh -c "kill -$signal [pid $::collector]" }

# Serves requests until the collector ends. Returns its last line, or throws it if it failed.
proc finish_collector {} {
    set watchdog [after 60000 {signal_collector KILL}]
    vwait ::ended
    after cancel $watchdog
    fconfigure $::collector -blocking 1
    set last [lindex [split [string trim $::output] \n] end]
    if {[catch {close $::collector}]} { error $last }
    return $last
}

proc collect {args} {
    start_collector {*}$args
    finish_collector
}

proc token {args} { collect token $::TOKEN --confirmations 0 {*}$args }
proc said {pattern} { string match $pattern $::output }
proc ledger_note {} { db eval {SELECT value FROM ledger_info('t') WHERE key = 'note'} }

# The chain. A block has a list of transfers, each {from to value succeeded}.

proc new_chain {} {
    reset_db c.db
    db timeout 5000
    array unset ::blocks
    array set ::mock {head -1 chain 1 page_cap 1000 hook {} requests 0 calls {} log_times 0}
    mine {}
}

proc mine {transfers {seconds 12}} {
    set parent [dict create hash [tx 0] time 1600000000]
    if {$::mock(head) >= 0} { set parent $::blocks($::mock(head)) }
    set serial [incr ::mined]
    set ::blocks([incr ::mock(head)]) [dict create hash [tx $serial] serial $serial \
        parent [dict get $parent hash] time [expr {[dict get $parent time] + $seconds}] \
        miner [address [expr {900 + $::mock(head) % 3}]] transfers $transfers]
}

proc mine_random {count {wallets 8}} {
    for {set i 0} {$i < $count} {incr i} {
        mine [lmap _ [lrepeat [random_below 4] {}] {
            list [address [expr {1 + [random_below $wallets]}]] \
                [address [expr {1 + [random_below $wallets]}]] \
                [expr {10**20 + [random_below 1000]}] [expr {[random_below 8] > 0}]
        }]
    }
}

# Replaces the blocks from `first` on with `count` others.
proc reorganise {first count} {
    set ::mock(head) [expr {$first - 1}]
    mine_random $count
}

# Runs `body` for each transfer, with its block's fields and its own as variables.
proc each_transfer {first last body} {
    upvar 1 number number block block from from to to value value ok ok index index hash hash
    for {set number $first} {$number <= min($last, $::mock(head))} {incr number} {
        set block $::blocks($number)
        set index -1
        foreach transfer [dict get $block transfers] {
            lassign $transfer from to value ok
            set hash [tx [expr {([dict get $block serial] << 32) + [incr index]}]]
            uplevel 1 $body
        }
    }
}

proc chain_rows {first last} {
    set rows {}
    each_transfer $first $last {
        if {$ok} { lappend rows $number [dict get $block time] $hash $from $to $value }
    }
    return $rows
}

proc ledger_rows {} {
    db eval {SELECT block_number, unix_time, transaction_hash, from_address, to_address, value
             FROM t ORDER BY block_number, transaction_hash}
}

proc do_chain_test {name first last} {
    do_test $name ledger_rows [expr {[llength [set rows [chain_rows $first $last]]] ? $rows : "rows"}]
}

# The server.

sqlite3 parser :memory:
proc field {text path} { parser onecolumn {SELECT $text ->> $path} }
proc hex {number} { format 0x%llx $number }
proc word {number} { format 0x%064llx $number }
proc object {args} { return "{[join [lmap {key value} $args {string cat "\"$key\":\"$value\""}] ,]}" }
proc array_of {items} { return "\[[join $items ,]\]" }

# These end a call, or a whole request, from anywhere within the mock or its hook.
proc rpc_error {code message} { throw RPC "{\"code\":$code,\"message\":\"$message\"}" }
proc http_reply {status body args} { throw HTTP [list $status $body $args] }
proc hang_up {} { throw HANG_UP {} }

# The script runs before each call, and sees `method`, `params` (or `query`), `batch` and `nth`,
# which counts the calls of that method.
proc before_each_call {script} {
    set ::mock(hook) $script
    set ::mock(calls) {}
}

proc calls_of {method} { llength [lsearch -all -exact $::mock(calls) $method] }

proc run_hook {method params batch} {
    lappend ::mock(calls) $method
    apply [list {method params query batch nth} $::mock(hook)] $method $params $params $batch \
        [calls_of $method]
}

proc log_range {params} { list [field $params {$[0].fromBlock}] [field $params {$[0].toBlock}] }

proc eth_chainId {params} { return \"[hex $::mock(chain)]\" }
proc eth_blockNumber {params} { return \"[hex $::mock(head)]\" }
proc eth_call {params} { expr {[field $params {$[0].to}] eq $::TOKEN ? "\"[word 6]\"" : {"0x"}} }

proc eth_getLogs {params} {
    set logs {}
    set event 0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef
    each_transfer {*}[lmap end [log_range $params] {expr {$end + 0}}] {
        if {!$ok} continue
        set time [expr {$::mock(log_times) ? "blockTimestamp [hex [dict get $block time]]" : ""}]
        set log [object address $::TOKEN data [word $value] blockNumber [hex $number] {*}$time \
            blockHash [dict get $block hash] transactionHash $hash logIndex [hex $index]]
        lappend logs "[string range $log 0 end-1],\"topics\":\[\"$event\",\"[word $from]\",\"[word $to]\"\]\}"
    }
    array_of $logs
}

proc eth_getBlockByNumber {params} {
    set wanted [expr {[field $params {$[0]}] + 0}]
    if {$wanted > $::mock(head)} { return null }
    set all {}
    each_transfer $wanted $wanted {
        lappend all [object hash $hash nonce 0x0 from $from to $to value [hex $value]]
    }
    set header [object number [hex $wanted] hash [dict get $block hash] miner [dict get $block miner] \
        parentHash [dict get $block parent] timestamp [hex [dict get $block time]]]
    return "[string range $header 0 end-1],\"transactions\":[array_of $all]\}"
}

proc receipts {first last} {
    set all {}
    each_transfer $first $last {
        dict set all $hash [object transactionHash $hash blockHash [dict get $block hash] status [hex $ok]]
    }
    return $all
}

proc eth_getBlockReceipts {params} {
    set number [expr {[field $params {$[0]}] + 0}]
    array_of [dict values [receipts $number $number]]
}

proc eth_getTransactionReceipt {params} { dict get [receipts 0 $::mock(head)] [field $params {$[0]}] }

proc answer_call {call batch} {
    set start "\{\"jsonrpc\":\"2.0\",\"id\":[field $call id]"
    try {
        run_hook [field $call method] [field $call params] $batch
        return "$start,\"result\":[[field $call method] [field $call params]]\}"
    } trap RPC error {
        return "$start,\"error\":$error\}"
    }
}

# A batch's replies may come in any order.
proc answer_rpc {body} {
    if {[string index $body 0] ne "\["} { return [answer_call $body 1] }
    set calls [parser eval {SELECT value FROM json_each($body)}]
    array_of [lreverse [lmap call $calls {answer_call $call [llength $calls]}]]
}

# Wallets from 500 up are contracts: what they send of the coin is an internal transaction.
# The token's decimals are wrong, as they are in some real replies.
proc api_rows {action address first last} {
    set rows {}
    each_transfer $first $last {
        if {$address ne $from && $address ne $to} continue
        set row [list blockNumber $number timeStamp [dict get $block time] hash $hash from $from \
            to $to value $value]
        if {$action eq "tokentx"} {
            if {$ok} { lappend rows [object {*}$row contractAddress $::TOKEN tokenDecimal 1] }
        } elseif {($action eq "txlistinternal") == ($from >= [address 500])} {
            set own [dict get {txlist {nonce 0} txlistinternal {type call traceId 0}} $action]
            lappend rows [object {*}$row contractAddress {} isError [expr {!$ok}] {*}$own]
        }
    }
    return $rows
}

proc api_error {result} { http_reply 200 [object status 0 message NOTOK result $result] }

proc answer_api {target} {
    set query [split [lindex [split $target ?] 1] &=]
    dict with query {}
    run_hook $action $query 1
    switch $action {
        eth_blockNumber { return [object jsonrpc 2.0 result [hex $::mock(head)]] }
        eth_call { return [object jsonrpc 2.0 result [word 6]] }
    }
    if {$page * $offset > 10000} { api_error "Result window is too large" }
    set size [expr {min($offset, $::mock(page_cap))}]
    set rows [lrange [api_rows $action $address $startblock $endblock] \
        [expr {($page - 1) * $size}] [expr {$page * $size - 1}]]
    if {![llength $rows]} { return {{"status":"0","message":"No transactions found","result":[]}} }
    return "{\"status\":\"1\",\"message\":\"OK\",\"result\":[array_of $rows]}"
}

proc serve {channel args} {
    fconfigure $channel -translation {crlf binary} -encoding binary
    lassign [split [gets $channel]] verb ::mock(target)
    set ::mock(headers) {content-length 0}
    while {[gets $channel line] > 0 && [regexp {^(.*?): (.*)$} $line -> name value]} {
        dict set ::mock(headers) [string tolower $name] $value
    }
    set body [encoding convertfrom utf-8 [read $channel [dict get $::mock(headers) content-length]]]
    incr ::mock(requests)
    try {
        if {$verb eq {}} hang_up
        set answer [expr {$verb eq "POST" ? [answer_rpc $body] : [answer_api $::mock(target)]}]
        http_reply 200 [zlib gzip $answer] {Content-Encoding: gzip}
    } trap HTTP reply {
        lassign $reply status body headers
        lappend headers "Content-Length: [string length $body]" {} $body
        catch {puts -nonewline $channel "HTTP/1.0 $status Mock\r\n[join $headers \r\n]"}
    } trap HANG_UP {} {
    } finally {
        catch {close $channel}
    }
}

# Points the collector at the mock, with a key in its URL as providers have.
set KEY s3cretKey0123456789
proc start_mock {} {
    set port [lindex [fconfigure [socket -server serve -myaddr 127.0.0.1 0] -sockname] 2]
    set ::origin 127.0.0.1:$port
    set ::env(CHAINCONC_URL) http://$::origin/v2/$::KEY
}
