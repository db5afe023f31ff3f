/* The library calls whose work can be counted. Recordings store these numbers. */
#pragma once

typedef enum { GW_WORK_NONE = 0, GW_WORK_GEMM = 1, GW_WORK_GEMV = 2, GW_WORK_SYRK = 3, GW_WORK_FFT = 4 } gw_work_kind;
