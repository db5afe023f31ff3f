"""Profiles and .npy headers as editors and other writers leave them."""

import io
import struct
import subprocess
import unittest

import numpy as np
from support import BUILD, ROOT, Case, with_drivers

PROFILE = ROOT / "tests/fixtures/profile-v1.json"


class Spellings(Case):
    def test_a_profile_saved_on_windows(self):
        saved = self.write(b"\xef\xbb\xbf" + PROFILE.read_bytes().replace(b"\n", b"\r\n"))
        self.assertEqual(self.json("cards", saved), self.json("cards", PROFILE))

    def test_a_badly_edited_profile_is_told_its_fault(self):
        text = PROFILE.read_text()
        for words, edited in [
            ("from line 3 on", text.replace(",\n", ",\n// mine\n", 1)),
            ("NaN, a stray comma", text.replace('"schema": 1', '"schema": NaN')),
        ]:
            self.assert_refused(words, "cards", self.write(edited))

    def gram(self, header, matrix):
        start = b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode()
        words = [BUILD / "examples/gram", "--device", "cpu", self.write(start + matrix.tobytes(), "in.npy"), "-"]
        return subprocess.run(words, capture_output=True, env=with_drivers())

    def test_headers_that_numpy_reads(self):
        for kind, header in [
            ("f8", '{"shape":(4,3),"fortran_order":True,"descr":"<f8"}'),
            ("f8", "{'descr': '=f8', 'fortran_order': False, 'shape': (4, 3,)}"),
            ("f4", "{'descr': 'f4', 'fortran_order': False, 'shape': (4L, 3L)}"),
            ("f8", "{'descr': '<d', 'fortran_order': False, 'shape': (4, 3)}"),
            ("f4", "{u'descr': u'<f', u'fortran_order': False, u'shape': (4, 3)}"),
            ("f8", "{\r\n\t'descr':\t'<f8',\r\n\t'fortran_order':\tFalse,\r\n\t'shape':\t(\n4,\t3)\n}"),
        ]:
            done = self.gram(header, np.arange(12, dtype=kind))
            self.assertEqual(done.returncode, 0, (header, done.stderr))
            matrix = np.load(self.folder / "in.npy")
            np.testing.assert_array_equal(np.load(io.BytesIO(done.stdout)), matrix.T @ matrix)

    def test_other_numbers_are_refused(self):
        for kind in "'>f8'", "'<f2'", "'<f16'", "'<u4'", "'<c8'", "[('f', '<f8')]":
            done = self.gram(f"{{'descr': {kind}, 'fortran_order': False, 'shape': (2, 2)}}", np.zeros(12))
            self.assertIn(b"not little-endian float32 or float64", done.stderr)
        self.assertIn(b"header is damaged", self.gram("  ", np.zeros(12)).stderr)


if __name__ == "__main__":
    unittest.main()
