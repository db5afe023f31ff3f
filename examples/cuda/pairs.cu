/* A slow and a fixed program for each finding. Usage: pairs CODE slow|fixed
 * Both print the same result. The time of the work itself goes to standard error, since CUDA's start varies widely. */
#include "example.cuh"

#include <vector>

const size_t LARGE = 16 << 20;

struct buffers {
    float *state = device_floats(1024), *large = device_floats(LARGE), *pinned = pinned_floats(LARGE);
    std::vector<float> pageable = std::vector<float>(LARGE);
};

static void needless_sync(buffers &b, bool fixed) {
    for (int step = 0; step < 200; step++) {
        host_work(2000);
        work<<<1, 1>>>(b.state, 3000);
        if (!fixed)
            CHECK(cudaDeviceSynchronize());
    }
}

static void hidden_sync(buffers &b, bool fixed) {
    for (int step = 0; step < 200; step++) {
        host_work(2000);
        work<<<1, 1>>>(b.state, 3000);
        CHECK(cudaMemcpyAsync((fixed ? b.pinned : b.pageable.data()) + step, b.state, 4, cudaMemcpyDeviceToHost));
    }
}

static void host_bound(buffers &b, bool fixed) {
    for (int batch = 0; batch < 200; batch++) {
        if (!fixed || batch == 0)
            host_work(2000);
        CHECK(cudaMemcpy(b.large, &batch, sizeof batch, cudaMemcpyHostToDevice));
        work<<<1, 1>>>(b.state, 3000);
        if (fixed && batch < 199)
            host_work(2000);
        read_float(b.state);
    }
}

static void tiny_kernels(buffers &b, bool fixed) {
    for (int pass = 0, each = fixed ? 1000 : 1; pass < 100; pass++) {
        for (int first = 0; first < 1000; first += each)
            work<<<each, 1>>>(b.state + first, 0);
        read_float(b.state);
    }
}

static void serial_copies(buffers &b, bool fixed) {
    cudaStream_t streams[3];
    for (cudaStream_t &stream : streams)
        CHECK(cudaStreamCreate(&stream));
    size_t chunks = fixed ? 8 : 1, each = LARGE / chunks;
    cudaEvent_t turn;
    CHECK(cudaEventCreateWithFlags(&turn, cudaEventDisableTiming));
    for (int batch = 0; batch < 50; batch++) {
        for (size_t i = 0; i < chunks; i++) {
            cudaStream_t stream = streams[i % 3];
            CHECK(cudaMemcpyAsync(b.large + i * each, b.pinned + i * each, each * 4, cudaMemcpyHostToDevice, stream));
            /* A real kernel would fill the card, so these must not run beside each other. */
            CHECK(cudaStreamWaitEvent(stream, turn));
            work<<<1, 1, 0, stream>>>(b.large + i * each, 8000 / chunks);
            CHECK(cudaEventRecord(turn, stream));
            CHECK(cudaMemcpyAsync(b.pinned + i * each, b.large + i * each, each * 4, cudaMemcpyDeviceToHost, stream));
        }
        CHECK(cudaDeviceSynchronize());
    }
}

static void repeated_copy(buffers &b, bool fixed) {
    for (int step = 0; step < 200; step++) {
        if (!fixed || step == 0)
            CHECK(cudaMemcpy(b.large, b.pinned, LARGE * 4, cudaMemcpyHostToDevice));
        work<<<1, 1>>>(b.state, 1000);
        read_float(b.state);
    }
}

static void small_copies(buffers &b, bool fixed) {
    for (size_t step = 0, total = 400 * 64, each = fixed ? total : 64; step < 100; step++) {
        for (size_t i = 0; i < total; i += each)
            CHECK(cudaMemcpy(b.large + i, b.pinned + step * total + i, each * 4, cudaMemcpyHostToDevice));
        work<<<1, 1>>>(b.state, 2000);
        read_float(b.state);
    }
}

static void pageable_copy(buffers &b, bool fixed) {
    float *host = fixed ? b.pinned : b.pageable.data();
    for (int step = 0; step < 100; step++) {
        host[0] = step;
        CHECK(cudaMemcpy(b.large, host, LARGE * 4, cudaMemcpyHostToDevice));
        work<<<1, 1>>>(b.state, 1000);
        read_float(b.state);
    }
}

static void allocation_churn(buffers &b, bool fixed) {
    for (int step = 0; step < 200; step++) {
        float *scratch = b.large;
        if (!fixed)
            CHECK(cudaMalloc(&scratch, LARGE * 16));
        work<<<1, 1>>>(b.state, 1000);
        read_float(b.state);
        if (!fixed)
            CHECK(cudaFree(scratch));
    }
}

static void async_timing(buffers &b, bool fixed) {
    double start = seconds();
    for (int i = 0; i < 6000; i++)
        work<<<1, 1>>>(b.state, 200);
    if (fixed)
        CHECK(cudaDeviceSynchronize());
    fprintf(stderr, "%.1f µs a launch\n", (seconds() - start) * 1e6 / 6000);
}

static void watchdog_risk(buffers &b, bool fixed) {
    for (int slices = fixed ? 12 : 1, i = 0; i < slices; i++)
        work<<<1, 1>>>(b.large, 1200000 / slices);
}

int main(int argc, char **argv) {
    const struct {
        const char *code;
        void (*run)(buffers &, bool);
    } pairs[] = {
        {"needless-sync", needless_sync}, {"hidden-sync", hidden_sync},     {"host-bound", host_bound},
        {"tiny-kernels", tiny_kernels},   {"serial-copies", serial_copies}, {"repeated-copy", repeated_copy},
        {"small-copies", small_copies},   {"pageable-copy", pageable_copy}, {"allocation-churn", allocation_churn},
        {"async-timing", async_timing},   {"watchdog-risk", watchdog_risk}};
    for (auto pair : pairs) {
        if (argc == 1)
            puts(pair.code);
        if (argc != 3 || std::string(argv[1]) != pair.code)
            continue;
        buffers b;
        work<<<1, 1>>>(b.state, 0);
        read_float(b.state);
        double start = seconds();
        pair.run(b, std::string(argv[2]) == "fixed");
        printf("%g\n", read_float(b.state));
        fprintf(stderr, "seconds: %f\n", seconds() - start);
        return 0;
    }
    return argc == 1 ? 0 : 2;
}
