# Judges what nvcc made, in TAP:  awk -v budget=BYTES -f inspect.awk hot-kernels *.ptx *.report
# A kernel is known as "name architecture".

function verdict(title, faults) {
    printf "%s %d - %s\n%s", (faults == "" ? "ok" : "not ok"), ++tests, title, faults
}

FILENAME ~ /hot-kernels$/ && NF && !/^#/ {
    pattern[++kinds] = $1
    accesses[kinds] = $2
    sub(/^[^ ]+ +[^ ]+ +/, "")
    title[kinds] = $0
}

FILENAME ~ /\.ptx$/ {
    if ($1 == ".target") arch = $2
    if (/\.func /) kernel = ""
    if (match($0, /\.entry [^(]+/)) kernel = substr($0, RSTART + 7, RLENGTH - 7) " " arch
    if (match($0, /(ld|st)\.global[^ \t]*\.(v4\.[bfsu]32|v2\.[bfsu]64|b128)[ \t]/))
        wide[kernel, substr($0, RSTART, 2) == "ld" ? "loads" : "stores"] = 1
}

# The functions that a kernel calls follow it, and their spills count as its own.
FILENAME ~ /\.report$/ {
    if (/Compiling entry function/) {
        split($0, quoted, "'")
        kernel = quoted[2] " " quoted[4]
    }
    if (/bytes spill stores/) spilled[kernel] += $5
    if (/bytes of machine code/ && match($NF, /_[0-9]+[a-z]?\.cubin$/))
        size["sm" substr($NF, RSTART, RLENGTH - 6)] += $1
}

function judge_kind(kind,    kernel, count, narrow, spills, wanted, i) {
    split(accesses[kind], wanted, ",")
    for (kernel in spilled) {
        if (kernel !~ pattern[kind]) continue
        count++
        if (spilled[kernel]) spills = spills "# " kernel " spills " spilled[kernel] " bytes\n"
        for (i in wanted)
            if (!((kernel, wanted[i]) in wide))
                narrow = narrow "# " kernel " has no 128-bit " wanted[i] "\n"
    }
    if (!count) narrow = spills = "# no kernel matches " pattern[kind] "\n"
    if (accesses[kind] != "-") verdict(title[kind] " use 128-bit accesses", narrow)
    verdict(title[kind] " spill no registers", spills)
}

END {
    for (kind = 1; kind <= kinds; kind++) judge_kind(kind)
    for (arch in size) {
        sizes++
        print "# " arch ": " size[arch] " bytes of machine code, of " budget " allowed"
        if (size[arch] > budget + 0) over = over "# " arch " is over its budget\n"
    }
    verdict("machine code is within its budget", sizes ? over : "# no size was reported\n")
    print "1.." tests
}
