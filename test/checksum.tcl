# xxHash, straight from its library.
proc xxh3 {bytes {seed 0}} {
    exec $::root/build/checksum [expr {$seed % 2**64}] [binary encode hex $bytes]
}
