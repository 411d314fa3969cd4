# Lists what the preprocessed headers declare, in the form that from-fortran.awk shares:
#   function NAME RESULT TYPE:ARGUMENT...
#   struct NAME TYPE:FIELD...
#   constant NAME
#   macro NAME

function trim(text) {
    gsub(/^ +| +$/, "", text)
    return text
}

# A pointer keeps its target's type only as an argument, and only if Fortran can see inside that.
function type_of(base, stars, is_argument) {
    if (base in alias) base = alias[base]
    if (!stars) return base
    if (!is_argument || (base == "void" && stars == "*")) return "address"
    return base in opaque ? "address" substr(stars, 2) : base stars
}

# From "const T *a, b[2]", gives " T*:a T:b(2)".
function declared(text, is_argument,    base, names, count, i, stars, name, out) {
    gsub(/(^| )const /, " ", text)
    text = trim(text)
    if (text == "void" || text == "") return ""
    base = text
    sub(/[ *].*/, "", base)
    count = split(substr(text, length(base) + 1), names, ",")
    for (i = 1; i <= count; i++) {
        stars = name = names[i]
        gsub(/[^*]/, "", stars)
        gsub(/[ *]/, "", name)
        sub(/\[/, "(", name)
        sub(/\]/, ")", name)
        out = out " " type_of(base, stars, is_argument) ":" name
    }
    return out
}

function print_function(text,    open, head, arguments, count, i, out) {
    open = index(text, "(")
    split(trim(declared(substr(text, 1, open - 1), 0)), head, ":")
    count = split(substr(text, open + 1, length(text) - open - 1), arguments, ",")
    for (i = 1; i <= count; i++) out = out declared(arguments[i], 1)
    print "function", head[2], head[1] out
}

function print_struct(name, body,    fields, count, i, callback, out) {
    count = split(body, fields, "@")
    for (i = 1; i <= count; i++) {
        if (match(fields[i], /\(\*[a-z_]+\)/)) {
            callback = substr(fields[i], RSTART + 2, RLENGTH - 3)
            sub(/\(\*[a-z_]+\)/, callback "_callback", fields[i])
            print_function(trim(fields[i]))
            out = out " function:" callback
        } else {
            out = out declared(fields[i], 0)
        }
    }
    print "struct", name out
}

function print_statement(text,    body, words, count, i) {
    if (match(text, /[{].*[}]/)) body = substr(text, RSTART + 1, RLENGTH - 2)
    count = split(text, words, " ")
    if (text ~ /^(typedef )?enum /) {
        alias[words[count]] = "int"
        gsub(/=[^,]*/, "", body)
        count = split(body, words, ",")
        for (i = 1; i <= count; i++) if (words[i] ~ /[A-Z]/) print "constant", trim(words[i])
    } else if (text ~ /^typedef struct/) {
        if (body) print_struct(words[count], body)
        else opaque[words[count]]
    } else if (text ~ /^typedef uint64_t /) {
        alias[words[count]] = "int64_t" # Fortran has no unsigned kinds
    } else if (text ~ /^[^{]*\)$/) {
        print_function(text)
    } else if (text != "") {
        print "unknown", text
    }
}

/^# [0-9]+ "/ { ours = $0 ~ /\/kops(\/[a-z_0-9]+)?\.h"/; next }
!ours { next }
$1 == "#define" && $2 ~ /\(/ { sub(/\(.*/, "", $2); print "macro", $2; next }
$1 == "#define" && NF > 2 { print "constant", $2; next }
/^#/ { next }
{ source = source " " $0 }

END {
    gsub(/[ \t]+/, " ", source)
    for (i = 1; i <= length(source); i++) {
        c = substr(source, i, 1)
        depth += (c == "{") - (c == "}")
        if (c == ";" && !depth) {
            print_statement(trim(statement))
            statement = ""
        } else {
            statement = statement (c == ";" ? "@" : c)
        }
    }
}
