"""Uses the HTML report in headless Chromium, with the mouse and with the keyboard."""
from page_case import NAMES, PageCase, main
from samples import AWKWARD, with_text


class PageTest(PageCase):
    def test_the_first_screen_has_the_best_fix_and_the_roofline(self):
        for sample, gain in [("one", "1.67x"), ("full", "1.67x"), ("crowd", "1.08x")]:
            page = self.open(sample)
            self.assertEqual(page.visible(".pays .prize b")[0], gain)
            for part in [".pays .quote", ".roofline"]:
                self.assertLess(page.of(part, "getBoundingClientRect().bottom"), 900)

    def test_nothing_sticks_out_of_a_narrow_window(self):
        for sample in ["static", "full", with_text("full", "x" * 3000, "long")]:
            page = self.open(sample, width=390)
            self.assertLessEqual(page.of("html", "scrollWidth"), 390, sample)

    def test_names_on_the_roofline_do_not_overlap(self):
        boxes = self.open("crowd").value("[...document.querySelectorAll('.roofline .name')]"
                                         ".map(e => e.getBoundingClientRect().toJSON())")
        self.assertEqual(len(boxes), 8)
        for index, a in enumerate(boxes):
            for b in boxes[:index]:
                self.assertTrue(min(a["right"], b["right"]) <= max(a["left"], b["left"]) or
                                min(a["bottom"], b["bottom"]) <= max(a["top"], b["top"]) + 1)

    def test_kernels_sort_both_ways_with_unknown_values_last(self):
        page = self.open("full")
        page.click(".titles button:nth-child(4)")
        self.assertEqual(page.visible(NAMES), ["scan", "add", "relax<float, 64>"])
        page.click(".titles button:last-child")
        self.assertEqual(page.visible(NAMES), ["relax<float, 64>", "add", "scan"])
        page.press("Enter")
        self.assertEqual(page.visible(NAMES), ["add", "relax<float, 64>", "scan"])

    def test_many_kernels_can_be_found_and_all_shown(self):
        page = self.open("crowd")
        self.assertEqual(len(page.visible(NAMES)), 20)
        page.click(".titles button")
        page.press("Enter")
        self.assertEqual(page.visible(NAMES)[:2], ["stage<499>", "stage<498>"])
        page.click("#show-all")
        self.assertEqual(len(page.visible(NAMES)), 500)
        page.press("/", "<", "7", ">")
        self.assertEqual(page.visible(NAMES), ["stage<7>"])
        self.assertEqual(page.visible("#count"), ["1 of 500"])

    def test_a_link_opens_what_hides_its_target(self):
        page = self.open("crowd", "#kernel-321")
        self.assertEqual(len(page.visible("#kernel-321")), 1)
        page.click("#kernel-321 a")
        self.assertEqual(len(page.visible("#finding-321-0")), 1)
        self.assertIn("stage<321>", page.of(":focus", "textContent"))

    def test_the_keyboard_walks_through_the_fixes(self):
        page = self.open("full")
        for _ in range(10):
            if page.value("document.activeElement.tagName") != "SUMMARY":
                page.press("Tab")
        page.press("ArrowDown", "Enter")
        self.assertEqual(len(page.visible(".pays[open] > div")), 2)
        self.assertIn("relax", page.of(".plotted.chosen", "ariaLabel"))

    def test_pointing_at_a_kernel_gives_its_figures_and_its_roof(self):
        page = self.open("full")
        page.mouse("mouseMoved", **page.centre(".colour-0 .point.of-l2"))
        self.assertIn("L2: 3.2 GB (hardware)", page.visible(".tip")[0])
        self.assertEqual(page.visible(".chosen .roof-name"), ["L2 5.5 TB/s"])
        page.mouse("mouseMoved", x=1, y=1)
        self.assertEqual(page.visible(".tip"), [])
        page.of(".gauge.colour-1", "focus()")
        self.assertIn("With its fixes: 12.5x", page.visible(".tip")[0])
        page.press("Enter")
        self.assertEqual(len(page.visible("#kernel-1")), 1)

    def test_switches_hide_levels_and_precisions(self):
        page = self.open("full")
        self.assertEqual(len(page.visible(".point")), 6)
        page.click("input[value=l1]")
        self.assertEqual(len(page.visible(".point")), 4)
        page.click("input[value=fp32]")
        self.assertEqual(page.visible(".point, .of-fp32 .roof-name"), [])
        page.press(" ")
        self.assertEqual(len(page.visible(".point")), 4)

    def test_zooming_keeps_marks_their_size_and_ticks_on_their_lines(self):
        page = self.open("full")
        mark = ".colour-1 .point.of-l2 path"
        start, size = page.centre(mark), page.of(mark, "getBoundingClientRect().width")
        page.of(".stage", "focus()")
        hottest = page.centre(".colour-0 .point")
        page.press("+", "+")
        self.assertAlmostEqual(page.centre(".colour-0 .point")["x"], hottest["x"], delta=1)
        page.press("ArrowLeft")
        self.assertNotEqual(page.centre(mark), start)
        self.assertAlmostEqual(page.of(mark, "getBoundingClientRect().width"), size, delta=0.1)
        self.assertAlmostEqual(page.centre(".below .tick")["x"],
                               page.centre(".grid:not(.fine)")["x"], delta=1)
        before, grip = page.centre(mark), page.centre(".roofline")
        page.mouse("mousePressed", x=grip["x"] - 200, y=grip["y"] - 150, button="left")
        page.mouse("mouseMoved", x=grip["x"] - 230, y=grip["y"] - 150, button="left")
        page.mouse("mouseReleased", x=grip["x"] - 230, y=grip["y"] - 150, button="left")
        self.assertAlmostEqual(page.centre(mark)["x"], before["x"] - 30, delta=1)
        page.press("0")
        self.assertEqual(page.centre(mark), start)

    def test_the_theme_follows_the_system_until_it_is_chosen(self):
        background = "getComputedStyle(document.body).backgroundColor"
        light = self.open("one").value(background)
        page = self.open("one", theme="dark")
        self.assertNotEqual(page.value(background), light)
        page.click("#theme")
        self.assertEqual(page.value(background), light)

    def test_it_can_be_read_without_scripts(self):
        page = self.open("crowd", scripts=False)
        self.assertEqual(len(page.visible(NAMES)), 500)
        self.assertEqual(page.visible("#theme, #find, .zoom"), [])

    def test_text_stays_text(self):
        tags = "[...new Set([...document.querySelectorAll('*')].map(e => e.tagName))].sort()"
        plain = self.open(with_text("full", "plain", "plain")).value(tags)
        page = self.open(with_text("full", AWKWARD, "awkward"))
        self.assertEqual(page.value(tags), plain)
        self.assertEqual(page.value("document.querySelectorAll('[onload]').length"), 0)
        self.assertTrue(page.visible(".pays strong")[0].startswith(AWKWARD[:90]))
        page.of(".gauge", "focus()")
        self.assertTrue(page.visible(".tip")[0].startswith(AWKWARD[:8]))


if __name__ == "__main__":
    main()
