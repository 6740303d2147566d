import contextlib
import select
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import cv2
import pytest

from opaque_ros.perception.calibration.file import load_calibration
from opaque_ros.perception.camera.capture import Viewfinder
from opaque_ros.web.calibration import CalibrationPage
from opaque_ros.web.server import Server
from tests.support.accessibility import assert_accessible
from tests.support.painted_scenes import KNOWN, ZONE, PaintedScene, write_video

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect


@pytest.fixture
def picture(tmp_path):
    cv2.imwrite(str(tmp_path / "known.png"), PaintedScene().picture(KNOWN))
    return tmp_path / "known.png"


@pytest.fixture
def visit(page, tmp_path):
    with contextlib.ExitStack() as stack:

        def open_page(source, output=tmp_path / "rig.yaml", **options):
            viewfinder = stack.enter_context(contextlib.closing(Viewfinder(source)))
            routes = CalibrationPage(viewfinder, output, **options).routes()
            # Playwright's event loop holds this thread, and the server starts one of its own.
            with ThreadPoolExecutor() as pool:
                server = pool.submit(Server, routes).result(timeout=60)
            page.goto(stack.enter_context(contextlib.closing(server)).url)

        yield open_page


def drag(page, box):
    page.wait_for_selector("#picture[src]")
    frame = page.locator("#frame").bounding_box()
    for (x, y), then in ((box[:2], page.mouse.down), (box[2:], page.mouse.up)):
        page.mouse.move(
            frame["x"] + x * frame["width"] / 640, frame["y"] + y * frame["height"] / 480
        )
        then()


def learn(page, blocks, listed=None):
    drag(page, PaintedScene().box(blocks))
    page.fill("#blocks", listed or ", ".join(blocks))
    page.click("#learn")


@pytest.mark.system
def test_the_command_serves_the_page_and_ends_once_saved(page, picture, tmp_path):
    output = tmp_path / "rig.yaml"
    options = ["--blocks", ",".join(KNOWN), "--output", output, "--no-browser"]
    arguments = [sys.executable, "-m", "opaque_ros", "calibrate", picture, *options]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as command:
        try:
            assert select.select([command.stderr], [], [], 60)[0], "no address was printed"
            page.goto(command.stderr.readline().split()[2])
            drag(page, PaintedScene().box(KNOWN))
            page.click("#learn")
            expect(page.locator(".mark.seen")).to_have_text(list(KNOWN))
            page.click("#draw-zone")
            drag(page, (630, 440, 430, 20))
            expect(page.locator("#clear-zone")).to_be_enabled()
            page.click("#save")
            expect(page.locator("#saved")).to_contain_text("rig.yaml")
            assert command.wait(timeout=60) == 0
        finally:
            command.kill()
    calibration = load_calibration(output)
    assert calibration.names == KNOWN
    assert calibration.person_zone == pytest.approx((430, 20, 630, 440), abs=1)


def test_the_keyboard_alone_calibrates(page, visit, picture, tmp_path):
    visit(picture)
    page.wait_for_selector("#picture[src]")
    for arguments in (", ".join(KNOWN), " ".join(map(str, PaintedScene().box(KNOWN)))):
        page.keyboard.press("Tab")
        page.keyboard.type(arguments)
    page.keyboard.press("Enter")
    expect(page.locator("#save")).to_be_enabled()
    assert_accessible(page)
    page.press("#zone", "Enter")
    expect(page.locator("#problem")).to_contain_text("four numbers")
    assert_accessible(page)
    page.press("#save", "Enter")
    expect(page.locator("#saved")).to_be_visible()
    assert load_calibration(tmp_path / "rig.yaml").names == tuple(KNOWN)


def test_a_mistake_is_explained_and_names_stay_text(page, visit, picture):
    visit(picture)
    learn(page, KNOWN, "red, green, blue")
    expect(page.locator("#problem")).to_contain_text("every block is listed")
    expect(page.locator(".mark.doubt").first).to_be_visible()
    expect(page.locator("#save")).to_be_disabled()
    learn(page, KNOWN, "<b>red</b>, green, blue, yellow")
    expect(page.locator("#problem")).to_be_hidden()
    page.reload()
    expect(page.locator("#learnt li")).to_have_text(["<b>red</b>", "green", "blue", "yellow"])


def test_a_later_moment_of_a_video_adds_blocks_and_can_be_undone(page, visit, tmp_path):
    painter, first, second = PaintedScene(), ["red", "green", "red"], ["blue", "red"]
    visit(
        write_video(
            tmp_path / "towers.avi", [painter.picture(first)] * 5 + [painter.picture(second)] * 5
        )
    )
    learn(page, first)
    expect(page.locator("#reading")).to_have_text("The camera reads: red, green, red")
    page.locator("#moment").fill("0.8")
    expect(page.locator("#reading")).to_contain_text("Not sure")
    learn(page, second)
    expect(page.locator("#learnt li")).to_have_text(["red", "green", "blue"])
    page.click("#undo")
    expect(page.locator("#learnt li")).to_have_text(["red", "green"])


def test_a_failed_save_loses_nothing(page, visit, picture):
    visit(picture, output=picture / "rig.yaml")
    learn(page, KNOWN)
    page.click("#save")
    expect(page.locator("#problem")).to_contain_text("cannot be written")
    expect(page.locator("#save")).to_be_enabled()


def test_a_webcam_is_followed_through_being_unplugged(page, visit, monkeypatch):
    class Webcam:
        """Stands in for OpenCV's capture, at up to 30 frames a second."""

        image = PaintedScene().picture(KNOWN)

        def __init__(self, _source):
            pass

        def isOpened(self):
            return self.image is not None

        def read(self):
            time.sleep(1 / 30)
            image = self.image
            return image is not None, image

        def release(self):
            pass

    monkeypatch.setattr(cv2, "VideoCapture", Webcam)
    visit(0)
    learn(page, KNOWN)
    expect(page.locator("#reading")).to_contain_text("red, green, blue, yellow")
    Webcam.image = None
    expect(page.locator("#reading")).to_contain_text("plugged in")
    Webcam.image = PaintedScene().picture(["red"] * 2)
    expect(page.locator("#reading")).to_have_text("The camera reads: red, red")


def leaving_warns(page):
    return page.evaluate("!dispatchEvent(new Event('beforeunload', {cancelable: true}))")


def test_a_change_after_saving_is_plain_to_see_and_leaving_warns(page, visit, picture, tmp_path):
    visit(picture)
    assert not leaving_warns(page)
    learn(page, KNOWN)
    expect(page.locator("#unsaved")).to_be_visible()
    page.click("#save")
    expect(page.locator("#saved")).to_be_visible()
    assert not leaving_warns(page)
    page.click("#draw-zone")
    drag(page, (630, 440, 430, 20))
    expect(page.locator("#unsaved")).to_be_visible()
    expect(page.locator("#saved")).to_be_hidden()
    assert leaving_warns(page)
    page.click("#save")
    expect(page.locator("#unsaved")).to_be_hidden()
    assert load_calibration(tmp_path / "rig.yaml").person_zone == pytest.approx(
        (430, 20, 630, 440), abs=1
    )


@pytest.mark.parametrize(
    ("answer", "names"), [("#use-suggestion", KNOWN), ("#keep-list", KNOWN[::-1])]
)
def test_a_list_from_the_top_down_is_questioned_with_each_name_on_its_block(
    page, visit, picture, answer, names
):
    visit(picture)
    learn(page, KNOWN, "yellow, blue, green, red")
    expect(page.locator("#question-text")).to_contain_text("listed as yellow looks red")
    expect(page.locator(".mark.doubt")).to_have_text(list(KNOWN[::-1]))
    expect(page.locator("#save")).to_be_disabled()
    page.click(answer)
    expect(page.locator(".mark.seen")).to_have_text(list(names))
    expect(page.locator("#save")).to_be_enabled()


def test_the_empty_place_is_taken_from_a_later_moment(page, visit, tmp_path):
    visit(
        write_video(
            tmp_path / "towers.avi",
            [PaintedScene().picture(KNOWN)] * 5 + [PaintedScene().picture()] * 5,
        )
    )
    learn(page, KNOWN)
    page.click("#take-empty")
    expect(page.locator("#problem")).to_contain_text("take it away")
    page.locator("#moment").fill("0.8")
    expect(page.locator("#reading")).to_contain_text("no blocks")
    page.click("#take-empty")
    expect(page.locator("#has-empty")).to_be_visible()


OVER_THE_TOWER, OTHER_ZONE = (280, 100, 500, 400), (20, 30, 200, 440)


@pytest.fixture
def refining(visit, picture, page):
    visit(picture, earlier=PaintedScene().calibration(person_zone=ZONE))
    expect(page.locator("#learnt li")).to_have_text(list(KNOWN))


def saved_zone(page, tmp_path):
    page.click("#save")
    expect(page.locator("#saved")).to_be_visible()
    return load_calibration(tmp_path / "rig.yaml").person_zone


def test_a_refused_zone_blocks_saving_and_the_next_drag_is_a_zone_again(page, refining, tmp_path):
    page.click("#draw-zone")
    drag(page, OVER_THE_TOWER)
    expect(page.locator("#problem")).to_contain_text("overlaps the tower")
    page.click("#save")
    expect(page.locator("#problem")).to_contain_text(
        "Not saved. The zone that you drew was refused"
    )
    assert not (tmp_path / "rig.yaml").exists()
    drag(page, OTHER_ZONE)
    assert saved_zone(page, tmp_path) == pytest.approx(OTHER_ZONE, abs=1)


def test_saving_takes_a_zone_that_was_typed_without_enter_or_says_why_not(page, refining, tmp_path):
    for typed, problem in (("20 30", "four numbers"), ("280 100 500 400", "overlaps the tower")):
        page.fill("#zone", typed)
        page.click("#save")
        expect(page.locator("#problem")).to_contain_text(problem)
    assert not (tmp_path / "rig.yaml").exists()
    page.fill("#zone", "20 30 200 440")
    assert saved_zone(page, tmp_path) == OTHER_ZONE


def test_a_box_or_a_list_that_was_not_learnt_blocks_saving(page, visit, picture):
    visit(picture)
    learn(page, KNOWN)
    expect(page.locator("#save")).to_be_enabled()
    for field, text, problem in (
        ("#blocks", "a, b, c, d", "list of blocks"),
        ("#box", "1 2 30 40", "not learnt"),
    ):
        page.fill(field, text)
        page.click("#save")
        expect(page.locator("#problem")).to_contain_text(problem)
    expect(page.locator("#saved")).to_be_hidden()


def test_undo_takes_back_the_last_change_and_never_the_calibration_being_refined(
    page, refining, tmp_path
):
    expect(page.locator("#undo")).to_be_disabled()
    page.click("#draw-zone")
    drag(page, OTHER_ZONE)
    page.click("#undo")
    expect(page.locator("#undo")).to_be_disabled()
    expect(page.locator("#learnt li")).to_have_text(list(KNOWN))
    assert saved_zone(page, tmp_path) == ZONE
