/* Turns scanned JSON values into names and numbers. */
#pragma once

#include "base/json_scan.h"

/* Interns a value as valid UTF-8: a string decoded, anything else as it was written. */
gw_name gw_json_name(const gw_json_value *value, gw_names *names);

/* Reads a number, quoted or not, times 10^exponent. */
bool gw_json_number(const gw_json_value *value, int exponent, int64_t *number);

/* A whole number that is not negative, or GW_UNKNOWN. */
int64_t gw_json_amount(const gw_json_value *value);

/* The member with this key, among the scanned object's own or among those one level down. Or NULL. */
const gw_json_value *gw_json_member_of(const gw_json_scanner *scanner, const char *key, bool nested);
