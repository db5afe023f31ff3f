# A thin front for CMake. BUILD names the build folder, and CMAKE_FLAGS passes options.
BUILD ?= build
PREFIX ?= /usr/local
PACKAGES ?= build-packages
TARGET = all
JOBS ?= $(shell nproc)
MAKEFLAGS += --no-print-directory

.PHONY: all demo test test-threads test-packages fuzz lint bench cuda-examples portable install uninstall deb tarball clean
# Several targets share a build folder, and CMake runs its own jobs.
.NOTPARALLEL:

all:
	@command -v cmake >/dev/null || { echo "CMake is missing. To get all that the build needs, run: \
	scripts/install-packages build" >&2; exit 1; }
	cmake -S . -B "$(BUILD)" --log-level=WARNING $(CMAKE_FLAGS)
	cmake --build "$(BUILD)" -j $(JOBS) --target $(TARGET)

# The first run fills the driver's cache of kernels, or else the report would be about its compiler.
demo:
	@scripts/install-packages build device
	@$(MAKE) all
	@POCL_MAX_PTHREAD_COUNT=1 "$(BUILD)/examples/needless_sync_fixed" >/dev/null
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

test-packages:
	@scripts/install-packages build test portable package
	/usr/bin/python3 -B tests/cli/check_packages.py

# A short seeded run of each libFuzzer target, or MINUTES of exploring for each.
fuzz:
	@scripts/install-packages build test fuzz
	CC=clang cmake -S . -B build-fuzz --log-level=WARNING -DGPUWHY_TESTS=ON -DGPUWHY_SANITIZE=ON -DGPUWHY_FUZZ=ON
	cmake --build build-fuzz -j $(JOBS) --target fuzzers
	/usr/bin/python3 -B tests/fuzz/run.py build-fuzz --minutes $(or $(MINUTES),0)

lint:
	@scripts/install-packages build test lint
	@$(MAKE) all CMAKE_FLAGS="-DGPUWHY_TESTS=ON -DGPUWHY_WERROR=ON $(CMAKE_FLAGS)"
	scripts/lint "$(BUILD)"

bench: all
	@scripts/install-packages device bench
	cmake --build "$(BUILD)" --target forecast_model
	for name in overhead report_speed many_ranks page_size prediction forecast soak; do python3 -B bench/$$name.py "$(BUILD)" || exit 1; done
	unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE; "$(BUILD)/bench/timer"; "$(BUILD)/bench/ceilings"
	python3 -B bench/kernels.py "$(BUILD)"
	POCL_MAX_PTHREAD_COUNT=1 "$(BUILD)/bench/streaming"

cuda-examples: all
	cmake --build "$(BUILD)" -j $(JOBS) --target cuda_examples

# A build folder that needs only glibc, to carry to a GPU machine.
portable:
	@scripts/install-packages build portable
	@$(MAKE) cuda-examples BUILD=build-portable CMAKE_FLAGS="-DGPUWHY_STATIC=ON $(CMAKE_FLAGS)"

# Under sudo it builds nothing, because root's files would stop the user's next build.
install:
	@if [ -O "$(BUILD)" ] || [ ! -e "$(BUILD)/gpuwhy" ]; then $(MAKE) all TARGET=installable; \
	    else echo "$(BUILD) is another user's, so it is installed as it was last built."; fi
	@scripts/install-tree add "$(BUILD)" "$(PREFIX)"

uninstall:
	@scripts/install-tree remove "$(BUILD)" "$(PREFIX)"

deb:
	@scripts/install-packages build package
	@$(MAKE) all BUILD="$(PACKAGES)" TARGET=installable CMAKE_FLAGS="-DGPUWHY_STATIC=OFF $(CMAKE_FLAGS)"
	umask 022 && cd "$(PACKAGES)" && cpack

tarball:
	@scripts/install-packages build portable
	@$(MAKE) all BUILD="$(PACKAGES)" TARGET=installable CMAKE_FLAGS="-DGPUWHY_STATIC=ON $(CMAKE_FLAGS)"
	umask 022 && cd "$(PACKAGES)" && cpack

clean:
	rm -rf "$(BUILD)"
