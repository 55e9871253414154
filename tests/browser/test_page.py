"""The HTML report, opened from disk. The fixtures fail on any request or logged error."""

import shutil

import pytest
from playwright.sync_api import expect

from analysis._paths import PROJECT
from analysis._replication.report import FIGURES
from tests.browser.conftest import settle


@pytest.fixture(scope="module")
def report(quick_build, tmp_path_factory):
    """The HTML alone, as it arrives by post."""
    folder = tmp_path_factory.mktemp("lone")
    shutil.copy(quick_build / "report.html", folder)
    return folder / "report.html"


def downloaded(page, name):
    with page.expect_download() as started:
        page.click(f"a[download='{name}']")
    return started.value.path().read_bytes()


def test_the_page_is_small_enough_to_send(report):
    assert report.stat().st_size < 10_000_000


def test_a_phone_fits_every_figure_turns_and_answers_a_tap(open_page, report):
    page = open_page(report, width=360, has_touch=True, is_mobile=True)
    widths = (
        "all => all.map(svg => [svg.closest('[id^=fig-]').id, svg.viewBox.baseVal.width,"
        " svg.getBoundingClientRect().width])"
    )
    pictures, panels = page.locator(".static svg:visible"), page.locator(".panel svg.marks")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("figure:has(svg:visible)").count() == len(FIGURES)
    assert all(drawn < shown <= 360 for _, drawn, shown in pictures.evaluate_all(widths))
    upright = panels.evaluate_all(widths)
    assert [name for name, drawn, shown in upright if shown < 0.8 * drawn] == []

    cell = page.locator("#fig-groups .mark-rect.role-mark path").first
    cell.tap(force=True)
    expect(page.locator("#vg-tooltip-element.visible")).to_contain_text("Test images")

    page.get_by_role("button", name="Contents").tap()
    page.locator("#TOC a").last.tap()
    expect(page.locator(":target")).to_be_in_viewport()
    expect(page.locator("#TOC")).to_be_hidden()

    box = page.locator("#fig-live-cut").get_by_role("checkbox").last
    box.tap()
    page.set_viewport_size({"width": 800, "height": 360})
    page.wait_for_function("document.querySelector('#fig-live-cut svg.marks').clientWidth > 600")
    settle(page)
    expect(box).to_be_checked()
    assert all(drawn > 400 for _, drawn, _ in pictures.evaluate_all(widths))
    page.set_viewport_size({"width": 360, "height": 800})
    page.wait_for_function(
        "document.querySelector('#fig-live-cut svg.marks').viewBox.baseVal.width < 410"
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_arrow_keys_read_a_chart_s_tooltips(page):
    chart = page.locator("#fig-groups").get_by_role("application")
    tooltip = page.locator("#vg-tooltip-element.visible")
    read = []
    for key in ("ArrowLeft", "ArrowRight", "ArrowDown", "ArrowUp"):
        chart.press(key)
        read.append(tooltip.inner_text())
    assert len(set(read)) == 3
    assert read[1] == read[3]
    chart.press("Escape")
    expect(tooltip).to_have_count(0)


def test_a_dark_theme_lightens_the_ink_and_leaves_pictures_and_print_alone(page):
    def brightness():
        labels = page.locator("#fig-shortcut .wide text, #fig-live-cut .role-axis-label text")
        fills = "all => [all[0], all.at(-1)].map(text => getComputedStyle(text).fill)"
        return [int(fill[4:].split(",")[0]) for fill in labels.evaluate_all(fills)]

    digits = page.locator("#fig-shortcut .wide image").first
    digits.scroll_into_view_if_needed()
    box = digits.bounding_box()
    inside = {key: value + (2 if key in "xy" else -4) for key, value in box.items()}
    light = page.screenshot(clip=inside)
    try:
        page.emulate_media(color_scheme="dark")
        assert min(brightness()) > 200
        assert page.screenshot(clip=inside) == light
        page.emulate_media(media="print")
        assert max(brightness()) < 60
    finally:
        page.emulate_media(media="null", color_scheme="light")


def test_every_figure_has_alt_text_and_every_link_a_target(page):
    alts = page.eval_on_selector_all(".static", "all => all.map(each => each.ariaLabel)")
    assert len(alts) == len(FIGURES)
    assert all(len(alt) > 40 for alt in alts)
    dangling = page.eval_on_selector_all(
        "a[href^='#'], use",
        "all => all.map(a => a.getAttribute('href'))"
        ".filter(target => !document.getElementById(target.slice(1)))",
    )
    assert dangling == []


def test_without_scripts_a_lone_page_has_files_and_no_dead_button(open_page, report, quick_build):
    page = open_page(report, java_script_enabled=False)
    for name in ("groups.svg", "groups.csv", "citations.bib", "explanation_metadata.json"):
        assert downloaded(page, name) == (quick_build / "figures" / name).read_bytes()
    assert page.locator(".static svg:visible").count() == len(FIGURES)
    assert page.locator("button:not([popovertarget]), input, select").count() == 0


def test_every_figure_names_a_file_that_defines_its_function(page):
    credits = page.eval_on_selector_all(
        "figcaption .aside-text",
        "all => all.map(each => [...each.querySelectorAll('code')].map(code => code.textContent))",
    )
    assert len(credits) == len(FIGURES)
    for function, path in credits:
        assert f"\ndef {function}(" in (PROJECT / path).read_text()


def test_a_figure_s_citation_can_be_copied_and_the_notice_passes(page, quick_build):
    tools = page.locator("[data-figure='groups']")
    tools.locator("summary").press("Enter")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tools.get_by_role("status").evaluate("""status => {
        window.notices = []
        new MutationObserver(() => notices.push(status.textContent))
            .observe(status, {childList: true})
    }""")
    tools.get_by_text("Copy BibTeX").press("Enter")
    page.wait_for_function("window.notices.length == 2")
    assert page.evaluate("window.notices") == ["Copied", ""]
    copied = page.evaluate("navigator.clipboard.readText()")
    assert "-groups," in copied
    assert copied in (quick_build / "figures/citations.bib").read_text()


def test_an_operator_s_name_stands_apart_from_letters_but_not_from_its_bracket(page):
    """The markup is pandoc's for ``2 \\operatorname{artanh} \\log^2 x \\min(y)``."""
    name = '<mrow><mi mathvariant="normal">{}</mi><mo>&#8289;</mo></mrow>'.format
    formula = (
        f"<math><mrow><mn>2</mn>{name('artanh')}<msup>{name('log')}<mn>2</mn></msup><mi>x</mi>"
        f"{name('min')}<mo>(</mo><mi>y</mi><mo>)</mo></mrow></math>"
    )
    gaps = page.evaluate(
        """formula => {
            const line = document.body.appendChild(document.createElement('p'))
            line.innerHTML = formula
            const boxes = [...line.querySelectorAll('math > mrow > *')]
                .map(part => part.getBoundingClientRect())
            line.remove()
            return boxes.slice(1).map((box, place) => box.left - boxes[place].right)
        }""",
        formula,
    )
    assert [gap > 2 for gap in gaps] == [True] * 4 + [False] * 3
