import json
import shutil
import subprocess
import sys
import unittest

from support import CUDA, HERE, ROOT, Case

BATCHES = {"2": "perform_roofline/roof.txt", "4": "perform_optimization/opt.txt"}
SHORT = "### A title\nkernel:scale\napp:./app\nflags:-a b\n"


class Starlight(Case):
    def setUp(self):
        super().setUp()
        self.environment["CUDA_VISIBLE_DEVICES"] = ""
        self.write("app", "#!/bin/sh\nprintf '<%s>' \"$@\" >arguments\n", 0o755)
        self.write("roofs.json", '{"GMEM_BW": 123, "FP_SINGLE_PEAK": 4560.5}')

    def starlight(self, answers):
        (self.folder / "arguments").unlink(missing_ok=True)
        return self.gpuopt("starlight", given=answers)

    def batch(self, text, option="2"):
        self.write(BATCHES[option], text)
        return self.starlight(option + "\n")

    def assert_ran_with(self, ended, arguments):
        self.assertTrue((self.folder / "arguments").exists(), ended.stderr)
        self.assertEqual((self.folder / "arguments").read_text(), arguments)

    def assert_stopped(self, ended, *parts):
        self.assert_refused(ended, *parts)
        self.assertFalse((self.folder / "arguments").exists())

    def test_the_menu(self):
        for answers in ["1\nno\nscale\n./app\n-a b\n", "9\nx\n3\nmaybe\nNo\nscale\napp\n-a b",
                        "3\r\nyes\r\nroofs.json\r\nscale\r\n./app\r\n-a b\r\n",
                        "1\nscale\n./app\n-a b\n"]:
            self.assert_ran_with(self.starlight(answers), "<-a><b>")
        self.assert_stopped(self.starlight("1\nno\nscale\n"), "no answer to: The program's path")
        self.assert_stopped(self.starlight(""), "the input ended")
        self.write("sub/Makefile", "all:\n\tnvcc a.cu\n")
        self.assertEqual(self.starlight("0\n3\n2\nsub/Makefile\n").returncode, 0)
        self.assertIn("-lineinfo", (self.folder / "sub/Makefile_modded").read_text())

    def test_batch_files_read_the_same_however_they_are_saved(self):
        long = SHORT.replace("kernel", "json_usage:yes\njson_path:roofs.json\nkernel")
        for text in [SHORT, long, long.replace("yes", "no").replace("roofs.json", ""),
                     "\ufeff" + long.replace("\n", "\r\n"), SHORT.replace("\n", "\n \n\n"),
                     long.replace(":", " \t: "), SHORT.replace("kernel", "KERNEL").rstrip(),
                     "\ufeffFlags:-a b\nApp:\"./app\"\nKernel:scale", SHORT.replace("### ", "")]:
            for option in BATCHES:
                self.assert_ran_with(self.batch(text, option), "<-a><b>")
        flags = """--at=host:80 "two words" 'it"s' $HOME ;x #1"""
        self.assert_ran_with(self.batch(SHORT.replace("-a b", flags)),
                             '<--at=host:80><two words><it"s><$HOME><;x><#1>')

    def test_a_mistake_is_named_before_anything_runs(self):
        self.assert_stopped(self.starlight("4\n"), BATCHES["4"])
        for old, new, part in [("kernel:scale\n", "", "no kernel"), ("./app", "", "no app"),
                               ("./app", "./gone", "./gone does not exist"),
                               ("./app", "roofs.json", "not a program"),
                               ("flags", "flag", "roof.txt:4"), ("flags", "app", "given twice"),
                               ("-a b", "'-a", "never closed"), ("scale", "../x", "folder"),
                               ("flags", "json_usage:yes\nflags", "no json_path"),
                               ("flags", "json_usage:1\nflags", "yes or no"),
                               ("flags", "json_path:gone.json\nflags", "gone.json")]:
            self.assert_stopped(self.batch(SHORT.replace(old, new)), part)
        for content, part in [("{", "not JSON"), ("[1]", "gives none"), ('{"L1_BW": 0}', "L1_BW"),
                              ('{"L2_BW": "fast"}', "L2_BW")]:
            self.write("roofs.json", content)
            self.assert_stopped(self.batch(SHORT + "json_path:roofs.json"), part)
        self.assertFalse((self.folder / "roofline_results").exists())

    def compile_commands(self, program):
        ended = self.starlight(f"3\nno\nintegrateBodies\n{program}\n\n")
        self.assert_refused(ended, "no results were written")
        file = self.folder / "optimization_results/integrateBodies/compile_commands.json"
        return [(entry["file"].removeprefix(str(self.folder)), entry["arguments"][1:])
                for entry in json.loads(file.read_text())]

    def test_the_compile_commands_come_from_a_dry_run(self):
        shutil.copytree(ROOT / "examples/nbody", self.folder / "nbody")
        shutil.copy(self.folder / "app", self.folder / "nbody/nbody")
        self.assertEqual(self.compile_commands("nbody/nbody"), [
            ("/nbody/nbody.cu", ["-O3", "-arch=native", "nbody.cu", "-o", "nbody"])])
        linted = self.gpuopt("lint", "-p", "optimization_results/integrateBodies")
        self.assertIn("nbody.cu:24:51", linted.stdout)

    def test_recursive_makefiles_and_none(self):
        self.write("a.cu", "")
        self.assertEqual(self.compile_commands("./app")[0][0], "/a.cu")
        for source in ["lib/b.cu", "x y/c.cu"]:
            self.write(source, "")
        self.write("lib/Makefile", "b.o:\n\tnvcc -DA='1 2' `false` \\\n\t  -c b.cu 2>&1 | cat\n")
        self.write("Makefile", "$(info it's here)\nall:\n\t@echo nvcc a.cu\n\t$(MAKE) -C lib\n"
                               "\tcd 'x y' && nvcc c.cu\n\ttouch built\nMakefile:\n\ttouch built\n")
        found = self.compile_commands("./app")
        self.assertEqual([file for file, _ in found], ["/lib/b.cu", "/x y/c.cu"])
        self.assertEqual(found[0][1][:3], ["-DA=1 2", "-c", "b.cu"])
        self.assertFalse((self.folder / "built").exists())

    def test_a_standard_that_cuda_13_refuses_is_raised(self):
        self.write("a.cu", "")
        self.write("Makefile", "app:\n\tnvcc --std=c++11 a.cu\n")
        if not (CUDA / "include/cccl").exists():
            self.skipTest("the toolkit is older than CUDA 13")
        self.assertEqual(self.compile_commands("./app"), [("/a.cu", ["--std=c++17", "a.cu"])])

    def replayed(self, answers):
        """The program leaves a recording, and the report that a GPU gave of the heat example."""
        script = (HERE / "standin/recorded.py").read_text()
        self.write("app", f"#!{sys.executable}\n{script}", 0o755)
        self.environment["STANDIN_ROOT"] = str(ROOT)
        ended = self.starlight(answers)
        self.assertEqual(ended.returncode, 0, ended.stderr)
        return ended.stdout.split()

    def test_the_results_have_starlights_names(self):
        plot = "roofline_results/scale/roofline-scale.pdf"
        self.assertEqual(self.replayed("1\nno\nscale\n./app\n\n"), [plot])
        self.assertTrue((self.folder / plot).read_bytes().startswith(b"%PDF"))
        self.write(BATCHES["4"], SHORT)
        names = [f"optimization_results/scale/{name}"
                 for name in ["optimizations-scale.txt", "roofline-scale.pdf"]]
        for _ in range(2):
            self.assertEqual(self.replayed("4\n"), names)
        self.assertRegex((self.folder / names[0]).read_text(), r"gain +\d\.\d+x on diffuse.*timed")
        # A run that records nothing must not pass the last one's results off as its own.
        self.write("app", "#!/bin/sh\n", 0o755)
        ended = self.starlight("4\n")
        self.assert_refused(ended, "no results were written")
        self.assertEqual(ended.stdout, "")

    @unittest.skipUnless(shutil.which("pdftotext"), "pdftotext is not installed")
    def test_the_given_ceilings_are_drawn(self):
        plot, = self.replayed("1\nyes\nroofs.json\nscale\n./app\n\n")
        text = subprocess.check_output(["pdftotext", "-raw", self.folder / plot, "-"], text=True)
        for label in ["DRAM123GB/s", "FP324.56T"]:
            self.assertIn(label, "".join(text.split()))
