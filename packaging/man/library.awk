# libgpuwhy(3), from the public headers. A comment on lines of its own becomes a paragraph, above its declarations.

BEGIN {
    begin_page("libgpuwhy", 3, "Devices, a timer, tuned kernels and streams for the CPU, OpenCL and CUDA")
    print ".SH SYNOPSIS\n" bold("#include <gpuwhy/gpuwhy.h>")
    print ".PP\n" literal("cc program.c $(pkg-config --cflags --libs gpuwhy)")
}

# Lines with columns keep their shape.
function print_comment(line) {
    sub(/ *\*\/$/, "", line)
    line = substr(line, 4)
    print (line == "" ? ".sp" : line ~ /  / ? ".nf\n" literal(line) "\n.fi" : literal(line))
}

function continue_paragraph() {
    if (after_gap && !after_heading)
        print ".PP"
    after_gap = after_heading = 0
}

# A line that is too long for the terminal goes on further in.
function print_code(line,    depth, start) {
    continue_paragraph()
    depth = match(line, /[^ ]/) - 1
    sub(/^ *(GW_API )?/, "", line)
    gsub(/  +/, " ", line)
    start = index(line, "/*")
    printf ".in +%dn\n.ti -8n\n", depth + 12
    print (start ? bold(substr(line, 1, start - 1)) literal(substr(line, start)) : bold(line))
    print ".in"
}

FNR == 1 {
    name = FILENAME
    sub(/.*\//, "", name)
    print ".SH " toupper(substr(name, 1, length(name) - 2))
    after_heading = 1
}

/^(\/| )\*/ { continue_paragraph(); print_comment($0); next }
/^#(if|endif|include|define (GPUWHY_|GW_API))|^extern "C"|^}$|^\/\// { next }
/^$/ { after_gap = 1; next }
/^typedef.*\{$/ { in_type = 1 }
/^} / { in_type = 0 }

# A prototype, or a member's comment, that goes on in the next line.
(!in_type && /,$/) || (/\/\*/ && !/\*\//) { begun = begun $0; next }

{
    if (begun != "")
        sub(/^ *\* /, " ")
    print_code(begun $0)
    begun = ""
}

END { end_page(".BR gpuwhy (1)", "library.md") }
