"""Each slow example gets its finding, at its line, and each fixed one computes the same without it.

How much is saved depends on the machine, and is left to bench/prediction.py.
"""

import unittest

from support import BUILD, Case, finding, line_of


class Examples(Case):
    def pair(self, name, *arguments, workers=1):
        outputs, reports = [], []
        for kind in ("slow", "fixed"):
            done = self.record(BUILD / f"examples/{name}_{kind}", *arguments, POCL_MAX_PTHREAD_COUNT=workers)
            outputs.append(done.stdout)
            reports.append(self.report(self.saved, "--all"))
            self.assertEqual(reports[-1]["replay_ns"], reports[-1]["wall_ns"])
        self.assertEqual(*outputs)
        return reports

    def assert_found(self, report, code, name, words):
        found = finding(report, code)
        self.assertIsNotNone(found, report["findings"])
        self.assertIn(f"{name}.c:{line_of(f'examples/{name}.c', words)}", found["where"])
        return found

    def test_needless_sync(self):
        slow, fixed = self.pair("needless_sync", 500_000, 500_000, 20)
        self.assertIn(
            "calls of clFinish", self.assert_found(slow, "needless-sync", "needless_sync", "clFinish")["evidence"]
        )
        self.assertIsNone(finding(fixed, "needless-sync"))

    def test_case_2_the_gaps_are_sized_and_their_call_is_named(self):
        slow, fixed = self.pair("gaps_between_calls", 1_000_000, 100_000, 20)
        self.assert_found(slow, "needless-sync", "gaps_between_calls", "clFinish")
        gap = next(gap for gap in slow["gaps"] if gap["activity"] == "host code before clEnqueueNDRangeKernel")
        self.assertGreaterEqual(gap["count"], 59)
        self.assertIsNone(finding(fixed, "needless-sync"))

    def test_hidden_sync(self):
        slow, fixed = self.pair("hidden_sync", 500_000, 5_000_000, 20)
        self.assertIn(
            "the kernel work", self.assert_found(slow, "hidden-sync", "hidden_sync", "clEnqueueRead")["evidence"]
        )
        self.assertIsNone(finding(fixed, "hidden-sync"))

    def test_host_bound(self):
        slow, _ = self.pair("host_bound", 4_000_000, 4_000_000, 20)
        self.assertIn("CPU cores", self.assert_found(slow, "host-bound", "host_bound", "clEnqueueWrite")["evidence"])
        self.assertIsNone(finding(slow, "repeated-copy"))

    def test_tiny_kernels(self):
        slow, fixed = self.pair("tiny_kernels", 1, 200, 10)
        self.assert_found(slow, "tiny-kernels", "tiny_kernels", "LAUNCH")
        self.assertIsNone(finding(fixed, "tiny-kernels"))

    def test_serial_copies(self):
        slow, _ = self.pair("serial_copies", 32, 4_000_000, 4, workers=2)
        self.assertRegex(finding(slow, "serial-copies")["advice"], r"into \d+ chunks")
        self.assertIsNone(finding(slow, "repeated-copy"))

    def test_one_worker_cannot_overlap(self):
        slow, _ = self.pair("serial_copies", 32, 4_000_000, 4)
        self.assertEqual(finding(slow, "serial-copies")["saving_high_ns"], 0)

    def test_repeated_copy(self):
        slow, fixed = self.pair("repeated_copy", 4, 1000, 10)
        found = self.assert_found(slow, "repeated-copy", "repeated_copy", "clEnqueueWrite")
        self.assertIn("9 uploads (37.7 MB in all", found["evidence"])
        self.assertIsNone(finding(fixed, "repeated-copy"))

    def test_small_copies(self):
        slow, fixed = self.pair("small_copies", 50, 1000, 4)
        found = self.assert_found(slow, "small-copies", "small_copies", "CHECK(clEnqueueWrite")
        self.assertIn("200 copies of 256 B on average follow each other in 4 runs", found["evidence"])
        self.assertIsNone(finding(fixed, "small-copies"))

    def test_repeated_build(self):
        slow, fixed = self.pair("repeated_build", 1000, 3)
        self.assertIn("3 calls of clBuildProgram", finding(slow, "repeated-build")["evidence"])
        self.assertIsNone(finding(fixed, "repeated-build"))

    def test_allocation_churn(self):
        slow, fixed = self.pair("allocation_churn", 40, 1000, 6)
        self.assertIn("6 buffers of 41.9 MB", finding(slow, "allocation-churn")["evidence"])
        self.assertIsNone(finding(fixed, "allocation-churn"))

    def test_case_7_async_timing(self):
        slow, _ = self.pair("async_timing", 5_000_000, 40)
        self.assertRegex(finding(slow, "async-timing")["evidence"], r"the true time for each is [\d.]+ ms")

    def test_case_9_a_release_does_not_wait_on_pocl(self):
        slow, _ = self.pair("timed_release", 2_000_000, 5)
        self.assertNotIn("clReleaseMemObject", str(finding(slow, "hidden-sync")))

    def test_watchdog_risk(self):
        slow, fixed = self.pair("watchdog_risk", 50_000_000, 40)
        # Whether the one kernel takes a second depends on the machine.
        for report in (slow, fixed):
            too_long = report["kernels"][0]["longest"]["time_ns"] >= 1e9
            self.assertEqual(finding(report, "watchdog-risk") is not None, too_long)


if __name__ == "__main__":
    unittest.main()
