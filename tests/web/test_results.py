"""The participant sees what happened, online and at a bench, and can read it on a phone."""

from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import pytest

from opaque_ros.io.resources import shipped_path
from opaque_ros.study.design.loading import load_plan
from opaque_ros.study.design.steps import Play
from opaque_ros.study.pages.game_views import board_view
from opaque_ros.study.session.bench import BenchSession
from opaque_ros.study.session.study import next_move
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.trial.game_in_play import Move
from opaque_ros.trial.public import public_state
from opaque_ros.trial.state import Phase
from opaque_ros.web.display import Display
from opaque_ros.web.screen import Screen
from opaque_ros.web.server import LOOPBACK
from tests.support.accessibility import assert_accessible
from tests.support.bench_session import until
from tests.support.browser import GO_ON, UNPACK_PICTURE, go_to, keep_picture
from tests.support.protocols import custom_plan, form

CHANCE_STUDY = Path(__file__).parents[2] / "examples" / "chance-study.yaml"
PHONE = {"width": 360, "height": 640}
# The texts under a selector that are drawn under 12 px, off the screen's side, or over one another.
ILLEGIBLE = """(selector) => {
  const walk = document.createTreeWalker(document.querySelector(selector), NodeFilter.SHOW_TEXT);
  const [boxes, faults] = [[], []];
  while (walk.nextNode()) {
    const { data: text, parentElement: part } = walk.currentNode;
    const range = new Range();
    range.selectNode(walk.currentNode);
    const box = range.getBoundingClientRect();
    if (!text.trim() || !box.width) continue;
    const scale = part.ownerSVGElement?.getScreenCTM().a ?? 1;
    const isSmall = parseFloat(getComputedStyle(part).fontSize) * scale < 12;
    const isBroken = text.length < 5 && range.getClientRects().length > 1;
    const meets = (other) => Math.min(box.right, other.right) - Math.max(box.left, other.left) > 1
      && Math.min(box.bottom, other.bottom) - Math.max(box.top, other.top) > 4;
    const isOffScreen = box.left < 0 || box.right > innerWidth;
    if (isSmall || isBroken || isOffScreen || boxes.some(meets)) faults.push(text);
    boxes.push(...range.getClientRects());
  }
  return faults;
}"""


def test_every_game_online_ends_on_its_result_and_the_ending_stays(page, visit, tmp_path):
    recruiting = {"finished": {"code": "RED", "url": "https://example.org/done"}}
    tasks = {"tower": {"game": "tower", "steps": 2}}
    site = visit(
        custom_plan(tmp_path, tasks=tasks, practice=["green", "blue"], recruiting=recruiting)
    )
    page.clock.install()
    for title in ("Practice tower", *(f"Tower {number} of 4" for number in range(1, 5))):
        go_to(page, "#move:text('Game complete'):visible")
        if title == "Practice tower":
            page.reload()
            page.wait_for_selector("form.sheet")
            assert_accessible(page)
            keep_picture(page, "result")
        assert (page.inner_text("#title"), page.locator(".tower .block").count()) == (title, 4)
        total = f"{site.participant().results[-1].reward:g}".replace("-", "−")
        assert page.inner_text(".sheet .prose") == f"Points in all: {total}"
        page.evaluate(GO_ON, [])
    page.reload()
    assert (
        page.get_attribute(".code", "translate")
        == page.get_attribute("#resume-code", "translate")
        == "no"
    )
    page.clock.run_for(3_600_000)
    assert (page.inner_text("#title"), page.url.startswith(site.url)) == ("Thank you", True)


def test_two_drives_of_one_title_each_have_their_own_road(page, visit, tmp_path):
    page.emulate_media(reduced_motion="reduce")
    tasks = {scene: {"game": scene, "scene": scene, "steps": 1} for scene in ("passing", "parking")}
    site = visit(custom_plan(tmp_path, tasks=tasks, words={"title_drive": "A drive"}))
    page.evaluate(GO_ON, [])
    for play in (step for step in site.participant().agenda if isinstance(step, Play)):
        go_to(page, "#moves:visible")
        assert play.task in page.get_attribute("#scene svg", "aria-label")
        page.evaluate(GO_ON, [])


def test_a_failed_handover_reads_as_one():
    plan, play = load_plan(str(CHANCE_STUDY)), Play("handover", "opaque", "clumsy", 1)
    told = {}
    for moved in (next_move(plan, play, [], "receive", seat) for seat in range(30)):
        (played,) = board_view(
            plan, play, [Move(moved.human, moved.robot, moved.gain, outcome=moved.outcome)]
        ).moves
        told[played.state] = played.outcome
    assert told == {
        "4 parts still to bring.": "The handover failed, and brought no parts.",
        "2 parts still to bring.": "The handover worked.",
    }


@pytest.mark.parametrize("language", ["en", "de"])
def test_scales_a_line_and_a_tall_tower_can_be_read_on_a_phone(page, visit, tmp_path, language):
    page.set_viewport_size(PHONE)
    scales = [(11, [0, 10]), (11, [-5, 5]), (11, [0, 1000]), (101, [0, 100])]
    questions = [
        {
            "id": f"q{number}",
            "text": "Well?",
            "scale": ["Low", "High"],
            "points": points,
            "numbers": numbers,
        }
        for number, (points, numbers) in enumerate(scales)
    ]
    tasks = {name: {"game": name} for name in ("line", "plane")} | {
        "tower": {"game": "tower", "steps": 7}
    }
    only = {
        "policies": {"hiding": {"kind": "opaque", "require": "any"}},
        "factors": {"robot_type": {"levels": ["capable"]}},
    }
    visit(
        custom_plan(
            tmp_path,
            tasks=tasks,
            language=language,
            forms=[{"when": "start", "questions": questions}],
            **only,
        )
    )
    go_to(page, ".scale")
    assert page.evaluate(ILLEGIBLE, ".questions") == []
    keep_picture(page, f"phone-scales-{language}")
    for number in range(len(tasks)):
        go_to(page, "#moves:visible")
        assert page.locator("#moves").bounding_box()["y"] < PHONE["height"] - 44
        keep_picture(page, f"phone-game-{number}-{language}")
        go_to(page, "form.sheet", "left", "blue")
        keep_picture(page, f"phone-result-{number}-{language}")
        page.evaluate(UNPACK_PICTURE)
        assert page.evaluate(ILLEGIBLE, "#scene") == []


def test_a_grid_too_fine_for_its_rewards_lists_them(page, visit, tmp_path):
    line = shipped_path("config", "games", "line.yaml").read_text()
    (tmp_path / "slope.yaml").write_text(
        line.replace("- {at: {x: 2}", "- {at: {x: 0.1}, value: -5}\n  - {min: {x: 1.5}")
    )
    page.set_viewport_size(PHONE)
    visit(custom_plan(tmp_path, tasks={"slope": {"game": "slope.yaml", "steps": 2}}, require="any"))
    go_to(page, ".game-picture")
    keep_picture(page, "phone-legend")
    page.evaluate(UNPACK_PICTURE)
    listed = page.locator("#scene text", has_text="★").all_text_contents()
    assert listed == ["★−5: x = 0.1", "★+1: x = 0", "★+2: x = 1.5 to 2"]
    assert page.evaluate(ILLEGIBLE, "#scene") == []


def test_the_instructions_stay_within_reach_in_a_game_and_after_a_reload(page, visit, tmp_path):
    visit(custom_plan(tmp_path, texts={"instructions": "Stack **carefully**."}))
    assert page.is_hidden("#instructions")
    go_to(page, ".tower .block")
    page.reload()
    page.click("#instructions summary")
    page.evaluate(GO_ON, [])
    assert page.is_visible("#instructions strong:has-text('carefully')")


class Bench:
    """A session, and its participant's screen in `page`."""

    def __init__(self, page, log, plan):
        self.page, self.session, self.sheets = page, BenchSession(log, plan), []
        self.display = Display(LOOPBACK, 0, on_press=print, on_submission=self.sheets.append)
        self.session.enrol("a")
        page.goto(self.display.server.url)

    def show(self, selector, phase=None):
        until(self.session, lambda: phase in (None, self.session.trial.state.phase))
        state = self.session.trial.state
        gains = tuple(move.gain for move in state.episode.in_play.moves) if state.episode else ()
        self.display.screen = Screen(public_state(state), gains, page=self.session.page())
        self.page.wait_for_selector(selector)


@pytest.fixture
def bench(page, tmp_path):
    with ExitStack() as stack:

        def start(**keys):
            log = stack.enter_context(closing(EventLog(tmp_path / "bench.sqlite", durable=False)))
            made = Bench(page, log, custom_plan(tmp_path, **keys))
            stack.callback(made.display.server.close)
            return made

        yield start


def test_at_a_bench_a_tower_ends_on_its_result_which_stands_under_no_later_heading(page, bench):
    at = bench(practice=["green", "blue", "green"], forms=[form("after_game", probe="shares")])
    at.show("#turn:text('Tower complete')", Phase.FINISHED)
    assert "Together you scored −14" in page.inner_text("#detail")
    assert page.text_content("#scored").startswith("Practice tower")
    keep_picture(page, "bench-result")
    at.session.start_episode()
    at.show(".shares", Phase.FINISHED)
    assert page.locator("#tower .block:visible").count() == 6
    assert_accessible(page)
    keep_picture(page, "bench-question")
    at.session.answer(at.session.page().ticket, {"after_game": "50 50"})
    at.show("#turn:text('Tower 2 of 4')")
    assert page.is_hidden("#score")


def test_a_correction_changes_the_score_and_leaves_the_open_form_alone(page, bench):
    at = bench(forms=[form("after_game", probe="shares")])
    at.show("#sheet :text('scored')", Phase.FINISHED)
    page.get_by_label("capable").fill("80")
    before = page.inner_text("#sheet .prose")
    at.session.trial.correct(0, "yellow", "glare")
    at.show("#tower :text('yellow')")
    assert page.inner_text("#sheet .prose") != before
    assert page.evaluate("document.activeElement.ariaLabel") == "capable"
    with page.expect_response("**/sheet"):
        page.click("#sheet button")
    assert [sheet.answers for sheet in at.sheets] == [{"after_game": "20 80"}]


@pytest.mark.parametrize("language", ["en", "de"])
def test_a_tall_tower_can_be_read_on_a_bench_screen_as_small_as_a_phone(page, bench, language):
    page.set_viewport_size(PHONE)
    at = bench(
        tasks={"tower": {"game": "tower", "steps": 7}},
        language=language,
        forms=[form("after_game", probe="guess")],
    )
    until(at.session, lambda: (tower := at.session.trial.state.episode) and len(tower.rounds) == 6)
    for name, selector, phase in (
        ("turn", "#tower .block", None),
        ("question", ".ability", Phase.FINISHED),
    ):
        at.show(selector, phase)
        keep_picture(page, f"bench-phone-{name}-{language}")
        assert page.evaluate(ILLEGIBLE, "#tower") == page.evaluate(ILLEGIBLE, "#rounds") == []


def test_the_german_screen_shows_no_english_while_it_waits_for_its_study(page, bench):
    at = bench(language="de")
    assert page.inner_text("body").strip() == page.title() == "…"
    at.show("#turn:text('Sie sind dran')", Phase.PERSON)
    working = at.display.screen
    at.display.screen = replace(
        working, trial=replace(working.trial, phase=Phase.ROBOT, hesitation="A late frame.")
    )
    page.wait_for_selector("#turn:text('Der Roboter wartet kurz')")

    at.display.screen = Screen(camera_note="It is dark.")
    page.wait_for_selector("#camera-note:has-text('Die Kamera')", state="attached")
    assert page.get_attribute("html", "lang") == "de"
    page.reload()
    assert (page.title(), page.inner_text("body").strip()) == (
        "Zusammenarbeit mit einem Roboter",
        "…",
    )
