# Draws the README's chart from the table in performance.md:  awk -f speed.awk performance.md

function show(row, label) { labels[row] = label; order[++count] = row }

BEGIN {
    show("elementwise add f32 16M", "Add, 16M f32")
    show("elementwise gelu f32 1M", "GELU, 1M f32")
    show("elementwise a*b + exp(-a*a) f32 1M", "a*b + exp(-a*a), 1M f32")
    show("reduce sum f32 32M", "Sum, 32M f32")
    show("reduce column sums f32 4Mx2", "Column sums, 4M x 2")
    show("normalize layer norm f32 2048x768", "Layer norm, 2048 x 768")
    show("normalize softmax f32 128Kx10", "Softmax, 128K rows of 10")
    show("normalize 32 u8 images", "Normalize 32 u8 images")
    show("gemm f64 1024x1024x1024", "f64 product, 1024 a side")
    show("gemm f64 8192 of 12x12x12", "8192 f64 products, 12 a side")
    show("gemm i8 1024x1024x1024", "Exact int8 product, 1024 a side")
    LEFT = 220; UNIT = 60; TOP = 40; STEP = 22
}

# The name fills the first 46 columns, and "x peer" the 8 that end at column 105.
{
    name = substr($0, 1, 46)
    sub(/ +$/, "", name)
    if (name in labels) ratios[name] = substr($0, 98, 8) + 0
}

END {
    bottom = TOP + count * STEP
    printf "<svg xmlns='http://www.w3.org/2000/svg' width='790' height='%d' ", bottom + 10
    print "font-family='sans-serif' font-size='13'>"
    print "<rect width='100%' height='100%' fill='white'/>"
    printf "<text x='10' y='20'>%s</text>\n",
        "Speed over the fastest right result of oneDNN, OpenBLAS, PyTorch and an OpenMP loop (the line is 1)"
    for (i = 1; i <= count; i++) {
        ratio = ratios[order[i]]
        if (!ratio) { print "no figure for " order[i] >"/dev/stderr"; exit 1 }
        y = TOP + (i - 1) * STEP
        width = UNIT * (ratio < 8.5 ? ratio : 8.5)
        printf "<text x='%d' y='%d' text-anchor='end'>%s</text>\n", LEFT - 8, y + 13, labels[order[i]]
        printf "<rect x='%d' y='%d' width='%d' height='16' fill='%s'/>\n", LEFT, y, width,
            ratio < 1 ? "#d55e00" : "#0072b2"
        printf "<text x='%d' y='%d'>%.2f</text>\n", LEFT + (width > UNIT ? width : UNIT) + 6, y + 13, ratio
    }
    printf "<path d='M%d %dV%d' stroke='black'/>\n</svg>\n", LEFT + UNIT, TOP - 6, bottom
}
