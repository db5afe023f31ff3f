"""Runs the commands of the README, of docs/ and of --help. Those of docs/cases.md are run by test_cases.py."""

import gzip
import os
import re
import shutil
import subprocess
import tempfile
import unittest

from kineto import steps
from support import ASAN, BUILD, ROOT, SHARED, SKIPPED, Case, gpuwhy

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
COMMAND = r"(?:[A-Z_]+=\S+ )*(?:gpuwhy|build/\S+|mpirun|python3|make|cmake|cc)(?: .*)?"
# What stands in for the hardware that CI lacks.
STAND_INS = {"cuda:0": "opencl:0", "mpirun -n 64": "mpirun -n 2"}


def commands(page):
    """The indented lines that are commands, and the whole commands within sentences."""
    text = re.sub(r"(?s)```.*?```", "", page.read_text())
    lines = re.findall(rf"^    (?:\$ )?({COMMAND})$", text, re.MULTILINE)
    within = re.findall(r"`((?:gpuwhy|make) [^`]+)`", text)
    return [re.split(r"  +", line)[0] for line in lines + within]


def verbs():
    return re.findall(r"^  gpuwhy ([a-z]+) ", gpuwhy("--help").stdout.decode(), re.MULTILINE)


class Commands(Case):
    """The folder holds what the docs take the reader to have."""

    def setUp(self):
        super().setUp()
        for name, target in ("build", BUILD), ("examples", ROOT / "examples"), ("bench", ROOT / "bench"):
            (self.folder / name).symlink_to(target)
        for name in "simulate", "app":
            self.write(f'#!/bin/sh\nexec "{BUILD}/examples/tiny_kernels_fixed"\n', name).chmod(0o755)
        program = steps()
        program.name = "Tesla V100-PCIE-32GB"
        self.write(gzip.compress(program.text().encode()), "trace.json.gz")
        # A shell splits what pkg-config prints at spaces, and the test's own folder has some.
        self.prefix = self.enterContext(tempfile.TemporaryDirectory())
        subprocess.run(["cmake", "--install", BUILD, "--prefix", self.prefix], capture_output=True, check=True)
        self.done = set()

    def check_synopsis(self, command):
        verb = command.split()[1]
        said = gpuwhy(*([verb] if verb in verbs() else []), "--help").stdout.decode()
        self.assertIn(verb, said)
        for option in re.findall(r"--[a-z-]+", command):
            self.assertIn(option, said)

    def check_make(self, command):
        """CI runs these by themselves. The benchmarks and the build for a GPU machine take too long."""
        target = command.split()[1]
        checks = (ROOT / ".ci/run").read_text() + (ROOT / "tests/cli/check_packages.py").read_text()
        if target not in ("bench", "portable"):
            self.assertRegex(checks, rf'make {target}\n|make\(.*"{target}"')
        self.assertRegex((ROOT / "Makefile").read_text(), rf"\n{target}:")

    def check(self, command):
        if command in self.done:
            return
        self.done.add(command)
        if command.startswith("gpuwhy ") and re.search(r"\b[A-Z]{3,}\b(?!/s)|\[|^gpuwhy [a-z]+$", command):
            return self.check_synopsis(command)
        if command.startswith("make "):
            return self.check_make(command)
        if "bench/forecast.py" in command and not SHARED.exists():
            self.skipTest("../shared is absent")
        if "gpu_check.py" in command and not shutil.which("nvcc"):
            self.skipTest("nvcc is absent")
        for saved in re.findall(r"--save (\w+)", command):
            shutil.rmtree(self.folder / saved, ignore_errors=True)
        for real, stand_in in STAND_INS.items():
            command = command.replace(real, stand_in)
        environment = {
            **os.environ,
            "PATH": f"{BUILD}:/usr/bin:{os.environ['PATH']}",
            "PKG_CONFIG_PATH": f"{self.prefix}/lib/pkgconfig",
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_rmaps_base_oversubscribe": "1",
        }
        done = subprocess.run(command, shell=True, cwd=self.folder, env=environment, capture_output=True, timeout=400)
        # The check for a GPU machine says that it found none.
        self.assertIn(
            done.returncode, (0, SKIPPED) if "gpu_check.py" in command else (0,), done.stderr.decode()[-2000:]
        )

    @unittest.skipIf(ASAN, "the programs to record would need the sanitizer's runtime")
    def test_the_docs_and_the_help(self):
        found = [(page.name, command) for page in PAGES if page.name != "cases.md" for command in commands(page)]
        for verb in verbs():
            example = re.search(r"Example:\n  (.*)", gpuwhy(verb, "--help").stdout.decode())
            found.append((verb, example[1]))
        self.assertGreater(len(found), 50)
        for where, command in found:
            with self.subTest(where=where, command=command):
                self.check(command)


class Links(unittest.TestCase):
    def test_links_lead_somewhere(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / path if path else page
                with self.subTest(page=page.name, link=path, anchor=anchor):
                    self.assertTrue(target.exists())
                    headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
                    self.assertIn(anchor, [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings])

    def test_the_readme_lists_every_page(self):
        for page in (ROOT / "docs").glob("*.md"):
            self.assertIn(f"(docs/{page.name})", PAGES[0].read_text())


class Layers(unittest.TestCase):
    def test_the_source_keeps_to_the_table(self):
        rows = re.findall(r"^\| `(\w+)` \|.*\|(.*)\|$", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
        allowed = {folder: {folder, "base", *re.findall(r"\w+", uses)} for folder, uses in rows}
        self.assertEqual(set(allowed), set(os.listdir(ROOT / "src")))
        for path in (ROOT / "src").rglob("*.[ch]"):
            used = set(re.findall(r'#include "(\w+)/', path.read_text()))
            self.assertLessEqual(used, allowed[path.relative_to(ROOT / "src").parts[0]], path)


if __name__ == "__main__":
    unittest.main()
