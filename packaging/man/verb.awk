# A verb's page, from its --help.

/^Usage: / { verb = $3; usage = substr($0, length("Usage: gpuwhy " verb " ") + 1); next }
/^$/ { next }

!began++ {
    begin_page("gpuwhy-" verb, 1, $0)
    print ".SH SYNOPSIS\n" bold("gpuwhy " verb) " " literal(usage) "\n.SH DESCRIPTION"
}

/^[A-Z][a-z]*:$/ { print ".SH " toupper(substr($0, 1, length($0) - 1)); next }

# One space lies between an option and its value, and at least two before its help.
/^  --/ {
    value = substr($0, length($1) + 4, 1) == " " ? "" : $2
    print ".TP\n" bold($1) (value == "" ? "" : " \\fI" literal(value) "\\fR")
    print literal(trimmed(substr($0, length($1 value) + 4)))
    next
}

/^  / { print bold(trimmed($0)); next }
{ print literal($0) }

END { end_page(".BR gpuwhy (1)", "cli.md") }
