# gpuwhy(1), from `gpuwhy --help` and then lines of "finding CODE TEXT" and "status NUMBER TEXT".

NR == 1 {
    begin_page("gpuwhy", 1, substr($0, length("gpuwhy ") + 1))
    print ".SH SYNOPSIS\n" bold("gpuwhy") " VERB [OPTIONS]"
}

/^  gpuwhy [^a-z]/ { other_forms = other_forms ".br\n" bold("gpuwhy") literal(substr($0, length("  gpuwhy") + 1)) "\n" }

/^  gpuwhy [a-z]/ {
    verbs = verbs ".TP\n" bold($2) literal(substr($0, length("  gpuwhy " $2) + 1)) "\n"
    pages = pages ".BR gpuwhy\\-" $2 " (1),\n"
}

/^      / { verbs = verbs literal(trimmed($0)) "\n" }

/^(finding|status) / {
    items[$1] = items[$1] ".TP\n" bold($2) "\n" literal(trimmed(substr($0, length($1 " " $2) + 1))) "\n"
}

END {
    printf "%s.SH VERBS\n%s", other_forms, verbs
    printf ".SH FINDINGS\n%s prints the whole page of each.\n%s", bold("gpuwhy explain CODE"), items["finding"]
    printf ".SH EXIT STATUS\n%s ends as the program did. Otherwise:\n%s", bold("gpuwhy run"), items["status"]
    end_page(pages ".BR libgpuwhy (3)", "cases.md")
}
