# Lists what the module's source takes the headers to declare, in the form of from-c.awk. A function
# counts only if it is bound, called, and public. Each constant's value goes to the file `values`.

function c_name(name) {
    sub(/^c_/, "kops_", name)
    return name
}

# From "type(c_ptr), value" and the like.
function type_of(specification,    type) {
    type = specification
    sub(/^[a-z]+\((kind=)?/, "", type)
    sub(/\).*/, "", type)
    if (type == "c_ptr") return "address"
    if (type == "c_funptr") return "function"
    if (specification ~ /^type/) return c_name(type)
    return substr(type, 3)
}

function begin_procedure(line,    words) {
    split(line, words, /[ ()]/)
    own = words[2]
    match(line, /\([^)]*\)/)
    arguments = substr(line, RSTART + 1, RLENGTH - 2)
    match(line, /name='[a-z_0-9]*'/)
    label = RLENGTH > 7 ? substr(line, RSTART + 6, RLENGTH - 7) : own
    split("", types)
    types[own] = "void"
}

function end_procedure(    names, count, i, out) {
    count = split(arguments, names, ", ")
    for (i = 1; i <= count; i++) out = out " " types[names[i]] ":" names[i]
    signature[label] = types[own] out
    bound[label] = own
    own = ""
}

function declare(specification, list,    items, count, i, name, size) {
    count = split(list, items, ", ")
    for (i = 1; i <= count; i++) {
        name = items[i]
        sub(/[ (].*/, "", name)
        size = match(items[i], /^[a-z_]+\([^)]*\)/) ? substr(items[i], 1, RLENGTH) : name
        size = substr(size, length(name) + 1)
        if (specification == "public") {
            public[name]
        } else if (FILENAME ~ /constants.inc$/) {
            constant(name, items[i], specification ~ /public/)
        } else if (struct) {
            if (size ~ /KOPS/) size = "(" value[substr(size, 2, length(size) - 2)] ")"
            fields = fields " " type_of(specification) ":" name size
        } else if (own) {
            types[name] = type_of(specification) (specification ~ /value/ || name == own ? "" : "*")
        }
    }
}

function constant(name, item, is_public,    number) {
    number = item
    gsub(/.*= |_c_int64_t/, "", number)
    if (!is_public && !sub(/^RAW_/, "KOPS_", name)) return
    value[name] = number
    if (name == "KOPS_FIRST_GPU") name = "KOPS_CUDA(1) - 1"
    else print "constant", name
    printf "_Static_assert(%s == %s, \"%s differs\");\n", name, number, name >values
}

{
    sub(/!.*/, "")
    gsub(/^ +| +$/, "")
    line = line $0
    if (sub(/&$/, "", line)) next
    $0 = line
    line = ""
}
FILENAME !~ /\/c_[a-z]*\.inc$/ { calls = calls " " $0 }
/^type, bind\(c\) :: / && $4 != "kops_tensor" { struct = c_name($4); fields = ""; next }
/^end type/ && struct { print "struct", struct fields; struct = "" }
/^(function|subroutine) .*bind\(c, name=/ { begin_procedure($0); next }
/^end (function|subroutine)/ && own { end_procedure() }
/ :: / { declare(substr($0, 1, index($0, " :: ") - 1), substr($0, index($0, " :: ") + 4)) }

END {
    # The messages come by way of message.c.
    print "function kops_last_error", signature["kops_last_error"]
    for (label in bound) {
        used = calls ~ "[ (]" bound[label] "\\("
        if (label != "kops_last_error" && used && (label in public || label ~ /_callback$/))
            print "function", label, signature[label]
    }
    # The dim argument stands for KOPS_AXIS, and the axis numbers that it makes are checked here.
    print "macro KOPS_AXIS"
    print "_Static_assert(KOPS_AXIS(-2) == (KOPS_NO_AXES | 1 << 30), \"AXIS differs\");" >values
    split("kops_cuda kops_real kops_int kops_version_at_least", macros, " ")
    for (i in macros) if (macros[i] in public) print "macro", toupper(macros[i])
}
