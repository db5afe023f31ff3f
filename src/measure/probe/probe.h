/* Measures a device's ceilings. docs/devices.md gives the method. */
#pragma once

#include "model/profile.h"

enum { GW_PROBE_NOTES = 8 };

typedef struct {
    gw_profile profile;
    size_t note_count;
    gw_error notes[GW_PROBE_NOTES]; /* What could not be measured, and why. */
} gw_probe_result;

/* `progress` may be NULL. The message of a failure is in gw_last_error. */
gw_status gw_probe(gw_device *device, void (*progress)(void *context, double share), void *context,
                   gw_probe_result *result);

/* Only the multiply-add peaks and the bandwidths, for a benchmark to compare with. */
gw_status gw_probe_main_ceilings(gw_device *device, gw_probe_result *result);
