"""Runs the suites of tests/library/ on every back end, and the library as a user links it."""

import ctypes
import re
import subprocess
import unittest

from support import ASAN, BUILD, HAS_EMULATOR, OCLGRIND, ROOT, Case, with_drivers, with_emulator


class Library(Case):
    def suite(self, name, device, environment):
        done = subprocess.run([BUILD / "tests" / name, device], env=environment, capture_output=True, timeout=800)
        output = (done.stdout + done.stderr).decode()
        self.assertEqual(done.returncode, 0, output)
        self.assertIn("PASSED", output)
        return output

    def test_cpu(self):
        self.suite("test_timer", "cpu", None)
        for threads in 1, 3:
            self.suite("test_conformance", "cpu", with_emulator(OMP_NUM_THREADS=threads))

    def test_pocl(self):
        self.suite("test_conformance", "opencl:0", with_drivers())
        self.suite("test_timer", "opencl:0", with_drivers(POCL_MAX_PTHREAD_COUNT=1))

    @unittest.skipUnless(OCLGRIND.exists(), "Oclgrind is not installed")
    def test_oclgrind_finds_no_race(self):
        log = self.folder / "log"
        icd = self.write(str(OCLGRIND), "oclgrind.icd")
        environment = with_drivers(OCL_ICD_VENDORS=icd, OCLGRIND_DATA_RACES=1, OCLGRIND_LOG=log)
        self.suite("test_conformance", "opencl:0", environment)
        self.assertEqual(log.read_text(), "")

    @unittest.skipUnless(HAS_EMULATOR, "CUDA's headers are absent")
    def test_emulated_cuda(self):
        self.suite("test_conformance", "cuda:0", with_emulator())
        self.suite("test_timer", "cuda:0", with_emulator())

    def test_exports_exactly_what_the_headers_declare(self):
        headers = "".join(path.read_text() for path in (ROOT / "include/gpuwhy").glob("*.h"))
        declared = set(re.findall(r"GW_API [^(;#]*?(gw_\w+)\(", headers))
        listing = subprocess.run(["nm", "-D", "--defined-only", BUILD / "libgpuwhy.so"], capture_output=True, text=True)
        self.assertEqual({line.split()[-1] for line in listing.stdout.splitlines()}, declared)

    def test_links_no_vendor_library(self):
        for name in "libgpuwhy.so", "gpuwhy":
            needed = subprocess.run(["readelf", "-d", BUILD / name], capture_output=True, text=True).stdout
            self.assertIn("libc.so", needed)
            self.assertNotRegex(needed, "OpenCL|cuda|gomp")

    @unittest.skipIf(ASAN, "Python cannot load a sanitized library")
    def test_another_language_can_call_it(self):
        library = ctypes.CDLL(str(BUILD / "libgpuwhy.so"))
        library.gw_last_error.restype = ctypes.c_char_p
        device = ctypes.c_void_p()
        self.assertEqual(library.gw_device_open(b"gpu", ctypes.byref(device)), 5)
        self.assertIn(b'"gpu" is not', library.gw_last_error())
        self.assertEqual(library.gw_device_open(b"cpu", ctypes.byref(device)), 0)
        library.gw_device_release(device)

    def test_the_example_runs(self):
        for device in "cpu", "opencl:0":
            done = subprocess.run([BUILD / "examples/time_a_kernel", device], env=with_drivers(), capture_output=True)
            self.assertEqual(done.returncode, 0, done.stderr)
            self.assertRegex(done.stdout.decode(), r"median \S+ ms.*\n.*enqueue")


if __name__ == "__main__":
    unittest.main()
