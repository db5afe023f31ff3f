"""Runs the commands of docs/cases.md. The examples' findings are checked in test_examples.py."""

import os
import re
import shlex
import unittest

from support import BUILD, ROOT, Case, gpuwhy, subject

# For each question: words from it, and what its commands must say.
ANSWERS = {
    "GT 430 under half": ["bound by memory", "24.4 ms", "25.6 GB/s"],
    "gaps between": ["Idle during", "clFinish"],
    "64 cores": ["2 multiprocessors × 48 lanes = 96"],
    "blocks and threads": ["50%", "1,?024"],
    "split a long kernel": ["Kernels"],
    "lay out my data": ["read one float in 2", "in structures"],
    "53 µs": ["Impossible", "2.97 TB/s", "1.03 ms"],
    "quarter of the largest": ["Copies"],
    "98 ms": ["Kernels"],
    "50 of 500": ["91%", "counts as 2"],
    "half the CPU clock": ["With a CPU 0.5 times as fast"],
    "faster than the CPU": ["With copies, .* is faster than .* crossover"],
    "13 GFLOP/s": ["51%", "25.5 GFLOP/s", "1/24"],
    "208 to 209": ["209 .*FLOP/s", "(?i)step"],
    "100×": ["4.06 ms", "38×", "link"],
}


class Cases(Case):
    def output_of(self, line):
        words = [str(BUILD / word[6:]) if word.startswith("build/") else word for word in shlex.split(line)]
        start = words.index("gpuwhy")
        environment = {**os.environ, "POCL_MAX_PTHREAD_COUNT": "1", **dict(word.split("=") for word in words[:start])}
        if "--" in words:
            words[words.index("--") + 1 :] = subject(*words[words.index("--") + 1 :])
        else:
            environment["ASAN_OPTIONS"] = "exitcode=99:detect_leaks=0"
        done = gpuwhy(*words[start + 1 :], env=environment)
        self.assertEqual(done.returncode, 0, done.stderr)
        return " ".join((done.stdout + done.stderr).decode().split())

    def test_every_case(self):
        sections = (ROOT / "docs/cases.md").read_text().split("\n## ")[1:]
        self.assertEqual(len(sections), len(ANSWERS))
        for section, (question, answers) in zip(sections, ANSWERS.items(), strict=True):
            with self.subTest(question):
                self.assertIn(question, section.splitlines()[0])
                output = " ".join(map(self.output_of, re.findall(r"^    (.*gpuwhy .*)$", section, re.MULTILINE)))
                for answer in answers:
                    self.assertRegex(output, answer)


if __name__ == "__main__":
    unittest.main()
