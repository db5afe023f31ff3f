"""Real traces from real GPUs. They are other people's files, and lie beside the checkout."""

import subprocess
import sys
import unittest

from support import GPUWHY, SHARED, SKIPPED, Case, finding

TRACES = SHARED / "traces/pytorch"


class Shared(Case):
    def trace(self, name, *options):
        return self.report(TRACES / f"{name}.json.gz", *options)

    def test_counts_spans_and_busy_times(self):
        done = subprocess.run([sys.executable, SHARED / "check-traces", GPUWHY], capture_output=True)
        self.assertEqual(done.returncode, 0, done.stdout)

    def test_the_data_loader_is_named(self):
        report = self.trace("v100_resnet50_before")
        self.assertIn("waits for the data loader", report["verdict"])
        self.assertEqual(report["gaps"][0]["where"], "resnet50_profiler_api.py:42")

    def test_lazy_start_is_set_up(self):
        report = self.trace("a100_alexnet_startup")
        causes = {gap["activity"]: gap["cause"] for gap in report["gaps"] if gap["total_ns"] > 3e9}
        self.assertEqual((causes["cudaFree"], causes["the first launch of a kernel"]), ("setup", "setup"))
        self.assertIn("Start-up", report["verdict"])

    def test_a_wait_for_unrecorded_work_gets_no_verdict(self):
        report = self.trace("mi300_suspect_idle")
        self.assertEqual((report["verdict"], report["complete"]), (None, False))
        self.assert_warns(report, "463 ms went to hipMemcpyWithStream")

    def test_work_from_before_the_capture_is_not_idle_time(self):
        self.assertIn("kept busy", self.trace("amd_graph_decode")["verdict"])

    def test_every_trace_replays_to_its_wall_time(self):
        for path in (path for kind in ("pytorch", "nsys", "nvprof") for path in (TRACES.parent / kind).iterdir()):
            report = self.report(path)
            self.assertEqual(report["replay_ns"], report["wall_ns"], path)

    def test_the_loader_is_the_first_finding_and_its_range_meets_the_real_fix(self):
        report = self.trace("v100_resnet50_before")
        first = report["findings"][0]
        self.assertEqual((first["code"], first["where"]), ("host-bound", "resnet50_profiler_api.py:42"))
        self.assertIn("data loader", first["evidence"])
        self.assertLess(first["saving_low_ns"] / report["steps"], 49.7e6)
        self.assertGreater(first["saving_high_ns"] / report["steps"], 36.5e6)

    def test_eager_bert_is_bound_by_launches_and_host_code(self):
        report = self.trace("h100_bert")
        self.assertEqual([each["code"] for each in report["findings"]], ["tiny-kernels", "host-bound"])
        self.assert_warns(report, "profiler's own overhead")

    def test_waits_are_priced_at_no_more_than_the_idle_time_around_them(self):
        report = self.report(TRACES.parent / "nsys/a100_cloverleaf.sqlite")
        (device,) = report["devices"]
        self.assertLess(finding(report, "needless-sync")["saving_high_ns"], device["span_ns"] - device["busy_ns"])

    def test_windows_cut_to_one_length_say_nothing_of_speed(self):
        diff = self.json("diff", *(TRACES.parent / f"nsys/two_gpus_{when}.sqlite" for when in ("before", "after")))
        self.assertIsNone(diff["achieved_saving_ns"])

    def test_no_kernel_is_above_its_ceiling_without_a_reason(self):
        judged = []
        for path in (path for kind in ("pytorch", "nsys", "nvprof") for path in (TRACES.parent / kind).iterdir()):
            report = self.report(path)
            judged += [kernel for kernel in report["kernels"] if kernel["bound"]]
            self.assertTrue(report["card"] or not any(device["name"] for device in report["devices"]), path)
        self.assertGreater(len(judged), 50)
        for kernel in judged:
            if kernel["share_of_ceiling"] > 1.05:
                self.assertRegex(kernel["note"], "Winograd|cache", kernel["name"])

    def test_two_blocks_do_not_fill_an_a100(self):
        self.assertIn(
            "2 blocks for 108", finding(self.report(TRACES.parent / "nsys/a100_saxpy.sqlite"), "small-grid")["evidence"]
        )

    def test_graph_decoding_gets_no_advice(self):
        self.assertEqual(self.trace("amd_graph_decode")["findings"], [])


if __name__ == "__main__":
    if not TRACES.is_dir():
        print(f"skipped: {TRACES} is absent")
        sys.exit(SKIPPED)
    unittest.main()
