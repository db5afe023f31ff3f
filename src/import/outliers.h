/* Removes events whose times cannot be right: one of them would stretch the run over years. */
#pragma once

#include "import/capture.h"

void gw_drop_outliers(gw_capture *capture);
