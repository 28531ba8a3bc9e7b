"""What callers keep: their voices and their pronunciation lists."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import httpx
import pytest
from gradio_client import handle_file
from gradio_client.exceptions import AppError

from studio.audio.voice import Voice
from studio.core.errors import StudioError
from studio.core.paths import data_home
from studio.server.context import AppContext
from studio.server.jobs.watermark import NOTE
from studio.server.visitors.access import VISITOR_COOKIE, Caller
from studio.server.visitors.lexicons import LexiconStore
from studio.server.visitors.limits import Limits
from studio.server.visitors.visits import Visit
from tests.fake_engine import WEIGHTS

RELEASED = Path(__file__).parents[1] / "audio/released/zero-shot.safetensors"


@pytest.fixture
def voice():
    return replace(Voice.load(RELEASED), name="Me", weights=WEIGHTS)


@pytest.fixture
def start(engine):
    """The app as after a start of the server, with its owner and a visitor."""
    apps = []

    def start(engine=engine):
        app = AppContext(engine)
        apps.append(app)
        return app, Caller(app.visits.get("owner"), "", owner=True), Caller(app.visits.get("visitor"), "", owner=False)

    yield start
    for app in apps:
        app.visits.close()


@pytest.mark.slow
@pytest.mark.parametrize("by_link", [True, False])
def test_what_the_owner_made_as_a_visitor_outlasts_a_restart(serve, engine, start, voice, by_link):
    server = serve(engine)
    app = server.app
    owner = Caller(app.visits.get("owner"), "", owner=True)
    early = Caller(app.visits.get("early"), "", owner=False)
    app.keep_voice(owner, voice)
    app.keep_lexicon(owner, "Nike = nigh-kee")
    app.keep_voice(early, replace(voice, seed=1))
    app.keep_lexicon(early, "SQL = sequel")
    if by_link:
        httpx.get(server.owner_url, cookies={VISITOR_COOKIE: "early"})
    else:
        app.sign_in(early, app.auth.secret)
    app, owner, visitor = start()
    assert {name: each.seed for name, each in app.voice_store.voices(owner).items()} == {"Me": voice.seed, "Me 2": 1}
    assert app.visitor(owner).lexicon().entries == {"Nike": "nigh-kee", "SQL": "sequel"}
    assert not app.voice_store.voices(visitor) and not app.lexicon(visitor)


def test_the_owners_voices_outlast_a_restart_and_a_visitors_do_not(start, engine, voice):
    app, owner, visitor = start()
    names = [app.keep_voice(owner, replace(voice, seed=seed)) for seed in (0, 0, 1)]
    assert names == ["Me", "Me", "Me 2"]
    app.keep_voice(visitor, replace(voice, name="Guest"))
    app, owner, visitor = start()
    assert list(app.voices(owner)) == [*engine.voices, "Me", "Me 2"]
    assert list(app.voices(visitor)) == list(engine.voices)


def test_a_damaged_file_is_named_and_strangers_files_are_ignored(start, voice):
    folder = data_home() / "voices"
    saved = voice.save(folder / "me.safetensors")
    shutil.copy(saved, folder / "me - Copy.safetensors")
    (folder / "cut.safetensors").write_bytes(saved.read_bytes()[:1000])
    (folder / "gone.safetensors").symlink_to(folder / "nowhere")
    for name in ("desktop.ini", "._me.safetensors"):
        (folder / name).write_text("of the system's")
    app, owner, _ = start()
    assert list(app.voice_store.voices(owner)) == ["Me", "Me 2"]
    problems = app.voice_store.problems(owner)
    assert sorted(problem.split()[0] for problem in problems) == ["cut.safetensors", "gone.safetensors"]
    app.forget_voice(owner, "Me 2")
    assert app.keep_voice(owner, replace(voice, name="heart")) == "heart 2"


def test_a_stale_voice_is_fitted_once_and_kept(start, engine, voice):
    stale = replace(voice, weights="last year's", steps=5)
    stale.save(data_home() / "voices/me.safetensors")
    app, owner, visitor = start()
    with ThreadPoolExecutor() as pool:
        assert {each.weights for each in pool.map(lambda _: app.voice(owner, "Me"), range(4))} == {WEIGHTS}
    assert len(engine.steps("refit")) == 1
    assert Voice.load(data_home() / "voices/me.safetensors").weights == WEIGHTS

    name = app.keep_voice(visitor, stale)
    assert len(engine.steps("refit")) == 2
    assert app.voice(visitor, name).weights == WEIGHTS
    assert app.keep_voice(visitor, stale) == name
    assert len(engine.steps("refit")) == 2


def test_a_voice_that_the_released_studio_saved_speaks(start, studio):
    folder = data_home() / "voices"
    folder.mkdir(parents=True)
    shutil.copy(RELEASED, folder)
    app, owner, _ = start(studio)
    (name,) = app.voice_store.voices(owner)
    assert not app.visitor(owner).speak("Hi.", voice=app.voice(owner, name)).notes
    assert studio.is_fitted(Voice.load(folder / RELEASED.name))


@pytest.mark.slow
def test_a_voice_too_many_is_refused_before_its_training(serve, engine, connect, voice, wav, tmp_path):
    visitor = connect(serve(engine, voices=1))
    visitor.predict(handle_file(voice.save(tmp_path / "me.safetensors")), True, api_name="/load_voice")
    with pytest.raises(AppError, match="may keep 1 voices"):
        visitor.predict([handle_file(wav())], True, api_name="/clone")
    assert not engine.steps("examine")


@pytest.mark.parametrize("typed", ["Nike = nigh-kee", "Nike = nigh-kee\nSQL = sequel"])
def test_the_owners_pronunciations_keep_their_comments_when_more_are_adopted(tmp_path, typed):
    (tmp_path / "lexicon.txt").write_text("# Checked in May\nSQL = ess queue ell\n")
    store = LexiconStore(tmp_path / "lexicon.txt", Limits())
    owner = Caller(Visit(tmp_path, has_cookie=True, lexicon=typed), "", owner=True)
    store.adopt(owner)
    assert (tmp_path / "lexicon.txt").read_text().startswith("# Checked in May\n")
    assert store.lexicon(owner).entries == {"SQL": "sequel" if "SQL" in typed else "ess queue ell", "Nike": "nigh-kee"}


def test_a_visitors_list_is_theirs_and_cannot_swell_a_text(start):
    app, owner, visitor = start()
    typed = "a = " + "long " * 30
    app.keep_lexicon(visitor, typed)
    for wrong, message in {"one two three four": "Line 1", "a = b\n" * 2000: "10,000 characters"}.items():
        with pytest.raises(StudioError, match=message):
            app.keep_lexicon(visitor, wrong)
    assert (app.lexicon(visitor), app.lexicon(owner)) == (typed, "")
    assert app.visitor(visitor).speak("a b").spoken.count("long") == 30
    with pytest.raises(StudioError, match="once the pronunciation list is applied"):
        app.visitor(visitor).speak("a " * 400)


def test_a_shown_voice_speaks_under_the_watermark_until_it_is_taken_back(start, voice):
    app, owner, visitor = start()
    app.keep_voice(owner, voice)
    with pytest.raises(StudioError, match="no voice called 'Me'"):
        app.voice(visitor, "Me")
    app.show_voice(owner, "Me", True)

    app, owner, visitor = start()
    assert app.shown_voices(visitor) == ["Me"] and app.shown_voices(owner) == []
    lent = app.voice(visitor, "Me")
    studio = app.visitor(visitor)
    plan = studio.prosody("Hello there.", lent)
    sentences = studio.stream("One and two. Three and four.", voice=lent)
    assert NOTE in next(sentences).notes

    app.show_voice(owner, "Me", False)
    assert app.shown_voices(visitor) == []
    for speak in (
        lambda: next(sentences),
        lambda: studio.speak(plan),
        lambda: studio.speak("A: Hi.", cast={"A": lent}),
    ):
        with pytest.raises(StudioError, match="taken back"):
            speak()


def test_a_shown_voice_stays_the_owners(start, voice):
    app, owner, visitor = start()
    app.keep_voice(owner, voice)
    app.show_voice(owner, "Me", True)
    assert "Me" not in app.voices(visitor)  # which is all that a page or the API hands out
    with pytest.raises(StudioError, match="Only the owner"):
        app.show_voice(visitor, "Me", False)
    with pytest.raises(StudioError, match="You have no voice"):
        app.forget_voice(visitor, "Me")
    assert app.keep_voice(visitor, replace(voice, seed=1)) == "Me 2"

    app.forget_voice(owner, "Me")
    assert not list((app.home / "voices").iterdir())


def test_a_shown_voice_is_fitted_again_once_and_another_in_its_place_is_not_shown(start, engine, voice):
    app, owner, visitor = start()
    path = replace(voice, weights="older").save(app.home / "voices/me.safetensors")
    app.show_voice(owner, "Me", True)
    assert [app.voice(visitor, "Me").weights for _ in range(2)] == [WEIGHTS, WEIGHTS]
    assert len(engine.steps("refit")) == 1
    replace(voice, clips=voice.clips * 2).save(path)
    assert app.shown_voices(visitor) == []
