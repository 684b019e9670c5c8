"""Does a user's tasks in Chromium, on the real reports in recorded/."""
import json
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from page_case import NAMES, PageCase, main
from samples import ROOT, SCRATCH, report

RECORDED = ROOT / "test/report/recorded"
SAMPLES = sorted(file.stem for file in RECORDED.glob("*.json"))
for name in SAMPLES:
    (SCRATCH / name).mkdir()
    shutil.copy(RECORDED / f"{name}.json", SCRATCH / name / "report.json")
TUNED = "prices-tune"
VERDICTS = ".kernel > summary > :last-child"
WORDS = {"fixable": r"^[\d.]+x to gain", "at-roof": "^at its roof$", "room-left": "^room left$",
         "not-analysed": "^not analysed$"}


def fresh_project():
    folder = Path(tempfile.mkdtemp(dir=SCRATCH))
    for source in RECORDED.glob("*.cu"):
        shutil.copy(source, folder)
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    return folder


def document(sample):
    return json.loads(report(sample, "json"))


def ratio(text):
    return float(text.removesuffix("x"))


class RecordedTest(PageCase):
    def copied(self, within):
        """Presses Copy with the keyboard, and gives what is then on the clipboard."""
        self.page.call("Browser.grantPermissions",
                       permissions=["clipboardReadWrite", "clipboardSanitizedWrite"])
        self.page.of(f"{within} .copy", "focus()")
        self.page.press("Enter")
        return self.page.value("navigator.clipboard.readText()")

    def test_each_kernel_has_its_verdict(self):
        for sample in SAMPLES:
            page, kernels = self.open(sample), document(sample)["kernels"]
            for shown, kernel in zip(page.visible(VERDICTS), kernels, strict=True):
                self.assertRegex(shown, WORDS[kernel["verdict"]])
            failed = {each["advice"] for kernel in kernels for each in kernel.get("findings", [])
                      if "failure" in each}
            self.assertEqual(set(page.visible("#failed strong")), failed)

    def test_the_verdicts_say_what_to_do(self):
        page = self.open("butterfly-run")
        self.assertIn("No fix is worth making: 1 kernel is at its roof", page.visible("h1")[0])
        self.assertRegex(page.visible(".at-roof .gist")[0], r"\d+% of the \w+ roof: only doing")
        page = self.open(TUNED)
        self.assertEqual(page.visible(VERDICTS),
                         ["2.55x to gain"] + ["room left"] * 2 + ["not analysed"] * 2)
        self.assertIn("97% of the time in kernels was analysed", page.visible("h1")[0])
        self.assertIn("line 10 was not timed: the time ran out",
                      page.visible(".room-left .gist")[0])
        page.click(".kernel.not-analysed > summary")
        self.assertRegex(page.visible(".not-analysed .summary")[0], "not analysed: .* with -k")

    def test_the_headline_is_the_sum_of_the_fixes_shown(self):
        timed = [each for each in SAMPLES if "speedup" in document(each).get("program", {})]
        self.assertIn(TUNED, timed)
        for sample in timed:
            page = self.open(sample)
            gains = [ratio(text) for text in page.visible("#fixes > :has(.basis.timed) .prize b")]
            words = page.visible("h1")[0].split()
            whole = ratio(words[words.index("for") + 1])
            self.assertEqual(int(words[0]), len(gains))
            self.assertAlmostEqual(1 - 1 / whole, sum(1 - 1 / each for each in gains), delta=0.01)
            self.assertAlmostEqual(whole / document(sample)["program"]["speedup"], 1, delta=0.006)

    def test_a_failed_trial_shows_on_its_face_and_offers_no_patch(self):
        for sample in ["filters-run", "filters-tune"]:
            page = self.open(sample)
            self.assertEqual(page.visible("#failed .prize b"), ["failed"])
            self.assertIn("line 45 failed its trial", " ".join(page.visible(".at-roof .gist")))
            page.click("#failed summary")
            self.assertIn("it changes the kernel's output", page.visible("#failed dl")[0])
            self.assertEqual(page.visible("#failed .patch"), [])

    def test_a_kernel_without_source_says_so(self):
        page = self.open("filters-tune")
        self.assertEqual(page.visible(VERDICTS).count("not analysed"), 1)
        page.click(".kernel.not-analysed > summary")
        self.assertRegex(page.visible(".not-analysed .summary")[0],
                         "not analysed: no command in the compilation database")

    def test_instances_are_told_apart_and_share_their_advice(self):
        page = self.open("filters-estimate")
        for gain in page.visible(".prize, .fixable > summary > :last-child"):
            self.assertRegex(gain, "modelled")
        instances = [name for name in page.visible(NAMES) if name.startswith("smooth")]
        self.assertEqual(len(set(instances)), 8)
        for taps in range(1, 9):
            self.assertEqual(sum(f"BoxWeights<{taps}>" in name for name in instances), 1)
        advice = page.visible(".finding strong")
        self.assertEqual(len(advice), len(set(advice)))
        page.press("/", *"SkipTheBorder")
        self.assertEqual(page.visible(NAMES), instances, "no name shows that part")

    def test_the_patches_of_all_fixes_are_copied_and_applied(self):
        edited = {}
        for sample in SAMPLES:
            page, folder = self.open(sample), fresh_project()
            for number in range(1, len(page.visible("#fixes > details")) + 1):
                card = f"#fixes > details:nth-of-type({number})"
                page.of(card, "open = true")
                if page.visible(f"{card} > div > .patch"):
                    subprocess.run(["git", "apply"], input=self.copied(card), text=True,
                                   cwd=folder, check=True)
            edited[sample] = "".join(file.read_text() for file in folder.glob("*.cu"))
        self.assertIn("loadBatch", edited[TUNED])
        for text in ["Column = blockIdx.x", "0.0000001f"]:
            self.assertIn(text, edited["filters-estimate"])

    def test_the_tuned_patch_is_downloaded_and_applied_by_the_command_shown(self):
        page, folder = self.open(TUNED), fresh_project()
        page.call("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(folder))
        page.click("#tuned [download]")
        deadline = time.monotonic() + 60
        while not (folder / "tuned.patch").exists() and time.monotonic() < deadline:
            page.settle()
        subprocess.run(page.visible("#tuned .patch code")[0].split(), cwd=folder, check=True)
        edited = (folder / "prices.cu").read_text()
        for line in page.visible(".sides .added"):
            self.assertIn(line, edited)

    def test_a_tuning_shows_its_steps_and_both_texts(self):
        page = self.open(TUNED, width=700)
        steps = document(TUNED)["program"]["tuned"]["steps"]
        self.assertEqual(len(page.visible(".roofline .step")), len(steps))
        self.assertIn(steps[0]["advice"], page.of(".steps", "textContent"))
        before, after = page.centre(".sides .removed"), page.centre(".sides .removed + .added")
        self.assertLess(before["x"] + 200, after["x"])

    def test_a_line_and_its_stall_are_on_a_narrow_screen_together(self):
        for theme in ["light", "dark"]:
            page = self.open(TUNED, width=700, theme=theme)
            self.assertLessEqual(page.of("html", "scrollWidth"), 700)
            self.assertRegex(page.visible(".fixable .costly-line")[0],
                             r"^prices.cu:\d+ has \d+% of the samples, most often [a-z]+ing ")
            for cell in [":nth-child(2)", ":last-child"]:
                box = page.of(f".fixable[open] .costly > {cell}",
                              "getBoundingClientRect().toJSON()")
                self.assertTrue(0 < box["left"] < box["right"] < 700)


if __name__ == "__main__":
    main()
