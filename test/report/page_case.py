"""What the tests of the HTML report share."""
import shutil
import sys
import unittest

from browser import Browser
from samples import SCRATCH, report

NAMES = ".kernel > summary code"


class PageCase(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.page = Browser(shutil.which("chromium"), SCRATCH / "profile")
        cls.addClassCleanup(cls.page.close)

    def open(self, sample, fragment="", **options):
        file = SCRATCH / f"{self.id()}-{sample}-{self.page.sent}.html"
        file.write_bytes(report(sample, "html"))
        self.page.open(file.as_uri() + fragment, **options)
        return self.page

    def tearDown(self):
        self.assertEqual(self.page.seen("Runtime.exceptionThrown"), [])
        self.assertEqual(self.page.seen("Log.entryAdded"), [])
        self.assertEqual(len(self.page.seen("Network.requestWillBeSent")), 1, "only the page")


def main():
    if not shutil.which("chromium"):
        print("skipped: there is no chromium on PATH")
        sys.exit(77)
    unittest.main()
