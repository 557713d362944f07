from dataclasses import replace

import cv2

import praxigram
from praxigram.simulation.video import Scene, panel_map, write_recording


def test_corrections_saved_in_the_report_are_applied_and_kept(open_html, tmp_path):
    scene = Scene([4, 1], seed=7, size=(320, 240), fps=5, hovers=0)
    recording = write_recording(scene, tmp_path / "=<b>one")
    cv2.imwrite(str(tmp_path / "map.png"), panel_map())

    def capture(corrections=None):
        result = praxigram.capture_study(
            recording,
            surface_map=tmp_path / "map.png",
            work=tmp_path / "work",
            corrections=corrections,
        )
        praxigram.save(praxigram.Analysis(result.study, (result,)), tmp_path / "out")
        return result, open_html((tmp_path / "out/report.html").read_text(), at="#touches")

    def saved(page):
        with page.expect_download() as download:
            page.get_by_role("button", name="Save the corrections").click()
        download.value.save_as(tmp_path / "corrections.csv")
        return tmp_path / "corrections.csv"

    first, visit = capture()
    assert first.touches["kept"].to_list() == [True, True]
    cards = visit.page.locator(".touches figure")
    cards.nth(0).get_by_role("checkbox").uncheck()
    cards.nth(1).get_by_role("textbox").fill('=<i>"Stop", now')
    text = (file := saved(visit.page)).read_text()

    second, again = capture(file)
    assert second.touches["kept"].to_list() == [False, True]
    assert second.study.table("steps")["step"].to_list() == ['=<i>"Stop", now']
    assert "1 rejected, 0 accepted and 1 renamed" in " ".join(second.findings)
    assert sorted(saved(again.page).read_text().splitlines()) == sorted(text.splitlines())
    again.page.locator(".touches figure").nth(1).get_by_role("checkbox").check()
    assert capture(saved(again.page))[0].touches["keep"].to_list() == [True, None]

    doubtful = replace(first, snapshots=first.snapshots.with_columns(kept=False))
    praxigram.save(praxigram.Analysis(first.study, (doubtful,)), tmp_path / "doubtful")
    page = open_html((tmp_path / "doubtful/report.html").read_text(), at="#touches").page
    card = page.locator(".touches figure").first
    card.get_by_role("textbox").fill("dial")
    assert card.get_by_role("checkbox").is_checked()
    card.get_by_role("checkbox").uncheck()
    assert saved(page).read_text().endswith(",no,dial\n")
    assert visit.errors + again.errors + visit.requests == []
