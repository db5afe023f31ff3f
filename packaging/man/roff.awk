# What all pages share.

# Text as roff prints it literally. Backquotes come from Markdown, and few fonts have a raised T.
function literal(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/`/, "", text)
    gsub(/ᵀ/, "\\(haT", text)
    return text ~ /^[.']/ ? "\\&" text : text
}

function bold(text) {
    return "\\fB" literal(text) "\\fR"
}

function trimmed(text) {
    sub(/^ +/, "", text)
    sub(/ +$/, "", text)
    return text
}

# Neither names nor options may be hyphenated.
function begin_page(name, section, summary) {
    sub(/\.( .*)?$/, "", summary)
    printf ".TH %s %d %s \"%s\"\n.nh\n.ad l\n", toupper(name), section, day, version
    print ".SH NAME\n" literal(name) " \\- " literal(tolower(substr(summary, 1, 1)) substr(summary, 2))
}

function end_page(others, document) {
    print ".SH SEE ALSO\n" others
    print ".PP\nThe full manual is installed in\n.IR share/doc/gpuwhy/docs ;\nbegin with\n.IR " document " ."
}
