/* The outputs of `devices` and `probe`. */
#pragma once

#include "model/profile.h"
#include "report/page.h"

/* The profile may be NULL. The JSON is a device's members, inside an open object. */
void gw_write_device_text(const gw_page *page, const gw_device_info *info, const gw_profile *profile);
void gw_put_device(gw_json_writer *writer, const gw_device_info *info, const gw_profile *profile);

void gw_write_profile_text(const gw_page *page, const gw_device_info *info, const gw_profile *profile);
