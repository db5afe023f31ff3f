# A thin front for CMake. BUILD names the build folder, and CMAKE_FLAGS passes options.
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
MAKEFLAGS += --no-print-directory

.PHONY: all demo test test-threads lint bench cuda-examples portable install clean

all:
	cmake -S . -B "$(BUILD)" --log-level=WARNING $(CMAKE_FLAGS)
	cmake --build "$(BUILD)" -j $(JOBS)

demo:
	@scripts/install-packages build device
	@$(MAKE) all
	POCL_MAX_PTHREAD_COUNT=1 "$(BUILD)/gpuwhy" run -- "$(BUILD)/examples/needless_sync_slow"

test:
	@scripts/install-packages build test
	@$(MAKE) all CMAKE_FLAGS="-DGPUWHY_TESTS=ON $(CMAKE_FLAGS)"
	ctest --test-dir "$(BUILD)" --output-on-failure --no-tests=error

# ThreadSanitizer cannot see into OpenMP, and needs addresses that some kernels randomise too far.
test-threads:
	cmake -S . -B build-threads --log-level=WARNING -DGPUWHY_TESTS=ON -DGPUWHY_SANITIZE_THREADS=ON -DCMAKE_BUILD_TYPE=Debug
	cmake --build build-threads -j $(JOBS) --target test_conformance test_launching test_stream
	fixed="setarch -R"; $$fixed true 2>/dev/null || fixed=; for name in conformance launching stream; do \
	    OMP_NUM_THREADS=1 GPUWHY_KERNELS=own $$fixed build-threads/tests/test_$$name cpu || exit 1; done

lint:
	@scripts/install-packages build test lint
	@$(MAKE) all CMAKE_FLAGS="-DGPUWHY_TESTS=ON -DGPUWHY_WERROR=ON $(CMAKE_FLAGS)"
	scripts/lint "$(BUILD)"

bench: all
	@scripts/install-packages device bench
	cmake --build "$(BUILD)" --target forecast_model
	for name in overhead report_speed many_ranks prediction forecast; do python3 -B bench/$$name.py "$(BUILD)" || exit 1; done
	unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE; "$(BUILD)/bench/timer"; "$(BUILD)/bench/ceilings"
	python3 -B bench/kernels.py "$(BUILD)"
	POCL_MAX_PTHREAD_COUNT=1 "$(BUILD)/bench/streaming"

cuda-examples: all
	cmake --build "$(BUILD)" -j $(JOBS) --target cuda_examples

# A build folder that needs only glibc, to carry to a GPU machine.
portable:
	@scripts/install-packages build portable
	@$(MAKE) cuda-examples BUILD=build-portable CMAKE_FLAGS="-DGPUWHY_STATIC=ON $(CMAKE_FLAGS)"

install: all
	cmake --install "$(BUILD)" --prefix "$(PREFIX)"

clean:
	rm -rf "$(BUILD)"
