"""The CUDA recorder, under a mock driver. Nothing here runs on a GPU."""

import struct
import subprocess
import sys
import unittest

from support import ASAN, BUILD, SKIPPED, Case, finding, gpuwhy, kernels, line_of

FOLDER = BUILD / "tests/cuda"
MOCKED = FOLDER / "mocked"


def library_calls(recording):
    """Reads the stored records: without a GPU, these calls lead to no kernel that a report could show."""
    (path,) = recording.glob("process-*")
    data, at = path.read_bytes(), 40
    while at < len(data):
        kind, size = struct.unpack_from("<HH", data, at)
        if kind == 18:
            *sizes, _, _, _, input_type, output_type = struct.unpack_from("<4qIBBBB", data, at + 24)
            yield data[at + 64 : at + size].rstrip(b"\0").decode(), *sizes, input_type, output_type
        at += size


class Cuda(Case):
    def record(self, *command, **options):
        return super().record(*command, **{"VIRTUAL_ENV": FOLDER / "venv", **options})

    def test_kernels_calls_sites_ranges_and_devices(self):
        for clock in {}, {"MOCK_OWN_CLOCK": 1}:
            self.assertEqual(self.record(MOCKED, **clock).stdout, b"done\n")
            report = self.report(self.saved, "--all")
            (device,), (kernel,) = report["devices"], report["kernels"]
            self.assertTrue(report["complete"], report["warnings"])
            self.assertEqual((device["name"], device["compute_units"], device["clock_mhz"]), ("Mock GPU 0", 80, 1500))
            self.assertEqual((kernel["name"], kernel["count"]), ("saxpy(int, float, float*, float*)", 10))
            self.assertEqual(kernel["total_ns"], 20_000_000)
            resources = [
                kernel["longest"][key] for key in ("threads", "block", "registers", "shared_bytes", "private_bytes")
            ]
            self.assertEqual(resources, [[1280, 2, 1], [128, 1, 1], 40, 1024, 16])
            waits = finding(report, "needless-sync")
            self.assertIn("9 calls of cudaDeviceSynchronize", waits["evidence"])
            self.assertIn(f"mocked.c:{line_of('tests/cuda/mocked.c', 'cudaDeviceSynchronize')}", waits["where"])
            self.assertGreaterEqual(self.report(self.saved, "--range", "prepare")["wall_ns"], 10_000_000)
            self.assertEqual(self.report(self.saved, "--range", "whole")["kernels"][0]["count"], 10)

    def test_copies_fills_and_allocations(self):
        self.record(MOCKED, "memory")
        report = self.report(self.saved, "--all")
        copies = [(each["kind"], each["memory"], each["count"], each["bytes"]) for each in report["copies"]]
        self.assertEqual(copies, [("to_device", "pageable", 6, (20 << 20) + 8192), ("fill", None, 5, 20 << 20)])
        self.assertIn("4 uploads", finding(report, "repeated-copy")["evidence"])
        self.assertIn("4 buffers of 4.19 MB", finding(report, "allocation-churn")["evidence"])

    def test_streams_joined_by_events(self):
        report = self.recorded(MOCKED, "streams")
        self.assertEqual((kernels(report), report["complete"], report["replay_ns"]), (10, True, report["wall_ns"]))

    def test_fork_and_reset_lose_nothing(self):
        for what, count in ("fork", 20), ("reset", 10):
            report = self.recorded(MOCKED, what)
            self.assertEqual((kernels(report), report["complete"]), (count, True), report["warnings"])

    def test_an_abrupt_end_loses_only_the_last_second(self):
        for what, status in ("_exit", 0), ("kill", -9):
            report = self.recorded(MOCKED, what, status=status)
            self.assertEqual((kernels(report), report["complete"]), (10, False))
            self.assert_warns(report, "1 launch has no kernel record")

    def test_losses_are_counted(self):
        self.assert_warns(self.recorded(MOCKED, MOCK_DROP=1), "CUPTI dropped 5 records")
        self.assert_warns(self.recorded(MOCKED, "unfinished"), "CUPTI dropped 1 record")

    def test_without_cupti_the_program_runs_and_the_report_says_what_to_do(self):
        for options, words in (
            ({"GPUWHY_CUPTI": "/absent/libcupti.so"}, "pip install nvidia-cuda-cupti"),
            ({"MOCK_SUBSCRIBE": 39}, "another profiler holds CUPTI"),
            ({"MOCK_SUBSCRIBE": 15}, "CUPTI refused with error"),
        ):
            self.assertEqual(self.record(MOCKED, **options).stdout, b"done\n")
            report = self.report(self.saved)
            self.assertIsNone(report["verdict"])
            self.assert_warns(report, words)

    def test_another_tools_injection_is_left_alone(self):
        done = gpuwhy(
            "run", "--", "sh", "-c", "echo $CUDA_INJECTION64_PATH", env={"CUDA_INJECTION64_PATH": "/other.so"}
        )
        self.assertEqual(done.stdout, b"/other.so\n")
        self.assertIn(b"another tool has set", done.stderr)

    def test_library_calls_give_their_main_kernels_operations_and_bytes(self):
        found = {each["name"]: each for each in self.recorded(MOCKED, "libraries")["kernels"]}
        work = {name: (each["flops"], each["bytes"]) for name, each in found.items()}
        expected = {
            "gemv": (2 * 1000 * 200, 8 * (1000 * 200 + 1000 + 200)),
            "reduce": (None, None),
            "matmul": (2 * 10 * 20 * 30, 2 * (300 + 600) + 4 * 200),
            "fft": (3 * 5 * 1024 * 10, 3 * 2 * 8 * 1024),
        }
        self.assertEqual(work, expected)
        matmul = [found["matmul"]["longest"][key] for key in ("operator", "input_shapes", "input_types")]
        self.assertEqual(matmul, ["cublasLtMatmul", "m=10 n=20 k=30 batch=1", "bf16 to f32"])

    def test_the_real_cublas_and_cufft_linked_and_looked_up(self):
        alone = subprocess.run(
            [FOLDER / "real_libraries"], capture_output=True, env={"ASAN_OPTIONS": "detect_leaks=0"} if ASAN else {}
        )
        self.assertEqual(self.record(FOLDER / "real_libraries").stdout, alone.stdout)
        expected = [
            ("cublasDgemm_v2", 11, 12, 13, 1, 1, 1),
            ("cublasSsyrk_v2_64", 200, 1 << 33, 1, 1, 0, 0),
            ("cublasSgemmStridedBatched", 2, 3, 4, 50, 0, 0),
            ("cublasGemmStridedBatchedEx", 5, 6, 7, 60, 2, 0),
            ("cublasZgemv_v2", 21, 22, 1, 1, 5, 5),
            ("cufftPlan1d", 1024, 1, 1, 8, 1, 5),
        ]
        self.assertEqual(list(library_calls(self.saved)), expected)


if __name__ == "__main__":
    if not MOCKED.exists():
        print("skipped: CUDA's headers and libraries were not found")
        sys.exit(SKIPPED)
    unittest.main()
