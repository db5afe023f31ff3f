/* The library functions whose calls are recorded. Part of the auditor, which has no C library. */
#include "record/audit.h"

#include <stddef.h>

#define GEMM GW_LIBRARY_BLAS, GW_WORK_GEMM
#define GEMV GW_LIBRARY_BLAS, GW_WORK_GEMV
#define SYRK GW_LIBRARY_BLAS, GW_WORK_SYRK

static const gw_library_function FUNCTIONS[] = {
    {"cublas?gemm_v2", GEMM, 3, 3, 0, 0, 0},
    {"cublasHgemm", GEMM, 3, 3, 0, 0, 0},
    {"cublas?gemm3m", GEMM, 3, 3, 0, 0, 0},
    {"cublas?gemmEx", GEMM, 3, 3, 0, 8, 15},
    {"cublasGemmEx", GEMM, 3, 3, 0, 8, 15},
    {"cublas?gemmBatched", GEMM, 3, 3, 14, 0, 0},
    {"cublasGemmBatchedEx", GEMM, 3, 3, 17, 8, 15},
    {"cublas?gemmStridedBatched", GEMM, 3, 3, 17, 0, 0},
    {"cublasGemmStridedBatchedEx", GEMM, 3, 3, 20, 8, 17},
    {"cublas?gemv_v2", GEMV, 2, 2, 0, 0, 0},
    {"cublas?gemvBatched", GEMV, 2, 2, 12, 0, 0},
    {"cublas?gemvStridedBatched", GEMV, 2, 2, 15, 0, 0},
    {"cublas?syrk_v2", SYRK, 3, 2, 0, 0, 0},
    {"cublas?syrkEx", SYRK, 3, 2, 0, 7, 11},
    {"cublasLtMatmul", GW_LIBRARY_LT, GW_WORK_GEMM, 0, 0, 0, 4, 11},
    {"cufftPlan1d", GW_LIBRARY_FFT_PLAN, GW_WORK_FFT, 1, 1, 3, 2, 0},
    {"cufftPlan2d", GW_LIBRARY_FFT_PLAN, GW_WORK_FFT, 1, 2, 0, 3, 0},
    {"cufftPlan3d", GW_LIBRARY_FFT_PLAN, GW_WORK_FFT, 1, 3, 0, 4, 0},
    {"cufftMakePlan1d", GW_LIBRARY_FFT_PLAN, GW_WORK_FFT, 1, 1, 3, 2, 0},
    {"cufftMakePlan2d", GW_LIBRARY_FFT_PLAN, GW_WORK_FFT, 1, 2, 0, 3, 0},
    {"cufftMakePlan3d", GW_LIBRARY_FFT_PLAN, GW_WORK_FFT, 1, 3, 0, 4, 0},
    {"cufftPlanMany", GW_LIBRARY_FFT_MANY, GW_WORK_FFT, 2, 0, 10, 9, 0},
    {"cufftMakePlanMany", GW_LIBRARY_FFT_MANY, GW_WORK_FFT, 2, 0, 10, 9, 0},
    {"cufftXtMakePlanMany", GW_LIBRARY_FFT_MANY, GW_WORK_FFT, 2, 0, 11, 6, 10},
    {"cufftDestroy", GW_LIBRARY_FFT_PLAN, GW_WORK_NONE, 0, 0, 0, 0, 0},
    {"cufftExec?2?", GW_LIBRARY_FFT_RUN, GW_WORK_FFT, 0, 0, 0, 0, 0},
    {"cufftXtExec", GW_LIBRARY_FFT_RUN, GW_WORK_FFT, 0, 0, 0, 0, 0},
    /* CLBlast takes alpha and beta by value, in registers of their own. Its complex and half forms pass them in other
     * ways, and are left alone. */
    {"CLBlastSgemm", GEMM, 3, 3, 0, 0, 0},
    {"CLBlastDgemm", GEMM, 3, 3, 0, 0, 0},
    {"CLBlast?gemmBatched", GEMM, 3, 3, 17, 0, 0},
    {"CLBlastSgemmStridedBatched", GEMM, 3, 3, 18, 0, 0},
    {"CLBlastDgemmStridedBatched", GEMM, 3, 3, 18, 0, 0},
    {"CLBlastSgemv", GEMV, 2, 2, 0, 0, 0},
    {"CLBlastDgemv", GEMV, 2, 2, 0, 0, 0},
    {"CLBlastSsyrk", SYRK, 3, 2, 0, 0, 0},
    {"CLBlastDsyrk", SYRK, 3, 2, 0, 0, 0},
};

static const char *const MESSAGES[] = {
    "Barrier",  "Wait",      "Waitall", "Waitany", "Waitsome",       "Recv",      "Send",      "Ssend",
    "Sendrecv", "Probe",     "Bcast",   "Reduce",  "Reduce_scatter", "Allreduce", "Allgather", "Allgatherv",
    "Alltoall", "Alltoallv", "Gather",  "Gatherv", "Scatter",        "Scatterv",  "Win_fence"};

/* What follows the pattern in the symbol, or NULL if the symbol does not start with it. */
static const char *after(const char *symbol, const char *pattern) {
    for (; *pattern; symbol++, pattern++)
        if (*symbol != *pattern && !(*pattern == '?' && *symbol >= 'A' && *symbol <= 'Z'))
            return NULL;
    return symbol;
}

static bool is(const char *symbol, const char *pattern) {
    const char *rest = after(symbol, pattern);
    return rest && !*rest;
}

static bool bind(const char *name, const gw_library_function *function, gw_binding *binding) {
    size_t length = 0;
    for (; name[length] && length + 1 < sizeof binding->name; length++)
        binding->name[length] = name[length];
    binding->name[length] = '\0';
    binding->function = function;
    return true;
}

/* CLBlast's C++ functions, as in _ZN7clblast4GemmIfEE, take their sizes in the same places as its C functions. */
static const char *c_name_of(const char *symbol) {
    static const char *const names[][2] = {{"4GemmIfEE", "CLBlastSgemm"}, {"4GemmIdEE", "CLBlastDgemm"},
                                           {"4GemvIfEE", "CLBlastSgemv"}, {"4GemvIdEE", "CLBlastDgemv"},
                                           {"4SyrkIfEE", "CLBlastSsyrk"}, {"4SyrkIdEE", "CLBlastDsyrk"}};
    const char *rest = after(symbol, "_ZN7clblast");
    for (size_t i = 0; rest && i < sizeof names / sizeof *names; i++)
        if (after(rest, names[i][0]))
            return names[i][1];
    return symbol;
}

bool gw_match_library_function(const char *symbol, gw_binding *binding) {
    static const gw_library_function message = {.form = GW_LIBRARY_MESSAGE};
    /* Fortran's bindings go to the profiling names. */
    const char *mpi = symbol + (*symbol == 'P'), *call = after(mpi, "MPI_");
    for (size_t i = 0; call && i < sizeof MESSAGES / sizeof *MESSAGES; i++)
        if (is(call, MESSAGES[i]))
            return bind(mpi, &message, binding);
    symbol = c_name_of(symbol);
    bool clblast = after(symbol, "CLBlast");
    for (size_t i = 0; (clblast || after(symbol, "cu")) && i < sizeof FUNCTIONS / sizeof *FUNCTIONS; i++) {
        const char *rest = after(symbol, FUNCTIONS[i].pattern);
        if (!rest || (*rest && !is(rest, "_64") && !is(rest, "64")))
            continue;
        binding->wide = *rest || clblast || after(symbol, "cufftXt");
        binding->type_letter = symbol[clblast ? 7 : 6];
        return bind(symbol, &FUNCTIONS[i], binding);
    }
    return false;
}
