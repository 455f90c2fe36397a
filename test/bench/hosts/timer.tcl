# Answers each line of SQL with the seconds that it took to fetch its rows, or with its error.
package require sqlite3
lassign $argv library database
sqlite3 db $database
db enable_load_extension 1
db eval {SELECT load_extension($library)}
fconfigure stdout -buffering line
while {[gets stdin sql] >= 0} {
    set start [clock microseconds]
    if {[catch {db eval $sql} problem]} {
        puts [string map {\n " "} $problem]
    } else {
        puts [expr {([clock microseconds] - $start) / 1e6}]
    }
}
