"""Runs the kernels' suites of tests/library/ on every back end, vector path and variant."""

import unittest
from pathlib import Path

from support import HAS_EMULATOR, OCLGRIND, Case, with_drivers, with_emulator

FLAGS = Path("/proc/cpuinfo").read_text().split()


class Kernels(Case):
    def both(self, device, environment):
        # clFFT deletes an object as its base class.
        environment["ASAN_OPTIONS"] += ":new_delete_type_mismatch=0"
        for name in "test_products", "test_sweeps":
            self.suite(name, device, environment)

    def test_each_vector_path(self):
        for path, flag, threads in ("portable", "processor", 3), ("avx2", "avx2", 6), ("avx512", "avx512dq", 4):
            with self.subTest(path):
                if flag not in FLAGS:
                    self.skipTest(f"this processor lacks {path}")
                self.both("cpu", with_drivers(GPUWHY_KERNELS="own", GPUWHY_VECTORS=path, OMP_NUM_THREADS=threads))

    def test_with_the_installed_blas(self):
        self.suite("test_products", "cpu", with_drivers(OMP_NUM_THREADS=1))

    def test_pocl(self):
        self.both("opencl:0", with_drivers())

    def test_the_kernels_for_gpus_on_pocl(self):
        self.both("opencl:0", with_drivers(TEST_AS_GPU=1, GPUWHY_KERNELS="own"))
        self.suite(
            "test_products", "opencl:0", with_drivers(TEST_AS_GPU=1, GPUWHY_KERNELS="vendor", TEST_FILTER="syrk")
        )

    def test_kernels_that_allow_fewer_threads_than_the_device(self):
        small = {"TEST_AS_GPU": 1, "TEST_CLAIM_LARGE_BLOCKS": 1, "POCL_MAX_WORK_GROUP_SIZE": 48}
        for suite, test in ("test_products", "large_shapes"), ("test_sweeps", "multiply"):
            self.suite(suite, "opencl:0", with_drivers(**small, GPUWHY_KERNELS="own", TEST_FILTER=test))

    @unittest.skipUnless(OCLGRIND.exists(), "Oclgrind is not installed")
    def test_oclgrind_finds_no_race(self):
        log, icd = self.folder / "log", self.write(str(OCLGRIND), "oclgrind.icd")
        for suite, way in ("test_sweeps", "own"), *(("test_products", f"tiles{size}") for size in (16, 32, 64)):
            environment = with_drivers(OCL_ICD_VENDORS=icd, OCLGRIND_DATA_RACES=1, OCLGRIND_LOG=log, GPUWHY_KERNELS=way)
            self.suite(suite, "opencl:0", environment)
            self.assertEqual(log.read_text(), "")

    @unittest.skipUnless(HAS_EMULATOR, "CUDA's headers are absent")
    def test_emulated_cuda(self):
        self.both("cuda:0", with_emulator())
        for way in "vendor", "vendor-gemm", "vendor-slices":
            self.suite("test_products", "cuda:0", with_emulator(GPUWHY_KERNELS=way))


if __name__ == "__main__":
    unittest.main()
