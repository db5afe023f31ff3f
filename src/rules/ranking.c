/* Keeps findings in their order. */
#include "rules/findings.h"

#include <string.h>

const gw_finding *gw_finding_of(const gw_findings *findings, uint32_t rule) {
    for (uint32_t i = 0; i < findings->count; i++)
        if (findings->at[i].rule == rule)
            return &findings->at[i];
    return NULL;
}

static bool comes_before(const gw_finding *a, const gw_finding *b) {
    if (a->shown != b->shown)
        return a->shown;
    return a->guess != b->guess ? b->guess : a->saving_ns > b->saving_ns;
}

void gw_add_finding(gw_findings *findings, const gw_finding *finding) {
    const gw_finding *old = gw_finding_of(findings, finding->rule);
    if (old) {
        size_t index = (size_t)(old - findings->at);
        findings->shown -= old->shown;
        memmove(&findings->at[index], old + 1, (--findings->count - index) * sizeof *old);
    }
    uint32_t place = findings->count++;
    for (; place > 0 && comes_before(finding, &findings->at[place - 1]); place--)
        findings->at[place] = findings->at[place - 1];
    findings->at[place] = *finding;
    findings->shown += finding->shown;
}

gw_rule_set gw_counted_rules(const gw_findings *findings) {
    gw_rule_set rules = 0;
    for (const gw_finding *finding = findings->at; finding < findings->at + findings->shown; finding++)
        rules |= !finding->guess && finding->saving_ns > 0 ? 1U << finding->rule : 0;
    return rules;
}
