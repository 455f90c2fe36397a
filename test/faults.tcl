# Runs SQL under faults.c, on a copy of a database. THOROUGH=1 tries every point at which a fault
# can come; otherwise a few are spread evenly.

# `most` caps even the thorough form.
proc do_fault_test {name database kinds runs sql {most 1000000}} {
    foreach kind $kinds {
        catch {exec $::root/build/faults $::library $database $kind [expr {$::thorough ? $most : $runs}] $sql} said
        record $name-$kind [regexp {^ok ([1-9]\d*)$} $said - failures] "ok, after some failures" $said
        if {[info exists failures]} { dict incr ::failures_by_kind $kind $failures }
        unset -nocomplain failures
    }
}

proc report_faults {} {
    if {$::thorough} { puts "[file tail $::test_file] survived: $::failures_by_kind" }
}
