"""The fixtures guard every kind of stored record. tests/unit/test_stored.c does the same for the cache folder."""

import re
import struct
import unittest

from support import ROOT, Case, kernels

FIXTURES = ROOT / "tests/fixtures"


def record_types(data):
    at = 40
    while at < len(data):
        kind, size = struct.unpack_from("<HH", data, at)
        yield kind
        at += size or len(data)


class Stored(Case):
    def test_each_type_of_record_is_in_a_fixture(self):
        defined = re.findall(r"(GW_RECORD_\w+) = ([1-9]\d*)", (ROOT / "src/trace/format.h").read_text())
        stored = {kind for path in FIXTURES.glob("recording-v*/**/*.gwr") for kind in record_types(path.read_bytes())}
        self.assertGreaterEqual(len(defined), 24)
        self.assertEqual([name for name, number in defined if int(number) not in stored], [])

    def test_version_1_keeps_its_notes_losses_and_bypasses(self):
        report = self.report(FIXTURES / "recording-v1-warnings")
        self.assertEqual((kernels(report), report["complete"]), (5, False))
        for words in "another profiler holds CUPTI", "dropped 5 records", "looked up clEnqueueCommandBufferKHR":
            self.assert_warns(report, words)


if __name__ == "__main__":
    unittest.main()
