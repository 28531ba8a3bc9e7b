"""What callers keep: their voices and their pronunciation lists."""

import shutil
import time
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
from studio.server.visitors.access import VISITOR_COOKIE, Caller

RELEASED = Path(__file__).parents[1] / "audio/released/zero-shot.safetensors"


@pytest.fixture
def voice():
    return replace(Voice.load(RELEASED), name="Me", weights="today's")


@pytest.fixture
def start(engine):
    """The app as after a start of the server, with its owner and a visitor."""
    apps = []

    def start(engine=engine):
        apps.append(app := AppContext(engine))
        return app, Caller(app.visits.get("owner"), "", True), Caller(app.visits.get("visitor"), "", False)

    yield start
    for app in apps:
        app.visits.close()


@pytest.mark.slow
@pytest.mark.parametrize("by_link", [True, False])
def test_what_the_owner_made_as_a_visitor_outlasts_a_restart(serve, engine, start, voice, by_link):
    app = (server := serve(engine)).app
    owner = Caller(app.visits.get("owner"), "", True)
    early = Caller(app.visits.get("early"), "", False)
    app.keep_voice(owner, voice), app.keep_lexicon(owner, "Nike = nigh-kee")
    app.keep_voice(early, replace(voice, seed=1)), app.keep_lexicon(early, "SQL = sequel")
    if by_link:
        httpx.get(server.owner_url, cookies={VISITOR_COOKIE: "early"})
    else:
        app.sign_in(early, app.auth.secret)
    app, owner, visitor = start()
    assert {name: each.seed for name, each in app.voice_store.voices(owner).items()} == {"Me": voice.seed, "Me 2": 1}
    assert app.visitor(owner).lexicon().entries == {"Nike": "nigh-kee", "SQL": "sequel"}
    assert not app.voice_store.voices(visitor) and not app.lexicon(visitor)


def test_a_damaged_file_is_named_and_strangers_files_are_ignored(start, voice):
    saved = voice.save((folder := data_home() / "voices") / "me.safetensors")
    shutil.copy(saved, folder / "me - Copy.safetensors")
    (folder / "cut.safetensors").write_bytes(saved.read_bytes()[:1000])
    (folder / "gone.safetensors").symlink_to(folder / "nowhere")
    for name in ("desktop.ini", "._me.safetensors"):
        (folder / name).write_text("of the system's")
    app, owner, _ = start()
    assert list(app.voice_store.voices(owner)) == ["Me", "Me 2"]
    problems = app.voice_store.problems(owner)
    assert sorted(problem.split()[0] for problem in problems) == [
        "cut.safetensors",
        "gone.safetensors",
    ]
    app.forget_voice(owner, "Me 2")
    assert app.keep_voice(owner, replace(voice, name="heart")) == "heart 2"


@pytest.mark.slow
def test_half_written_files_go_at_the_start(serve, engine):
    (folder := data_home() / "voices").mkdir(parents=True)
    (partial := folder / ".0123456789abcdef.partial").write_bytes(b"a recording")
    serve(engine)
    deadline = time.monotonic() + 30
    while partial.exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_stale_voice_is_fitted_once_and_kept(start, engine, voice):
    stale = replace(voice, weights="last year's", steps=5)
    stale.save(data_home() / "voices/me.safetensors")
    app, owner, visitor = start()
    with ThreadPoolExecutor() as pool:
        assert {each.weights for each in pool.map(lambda _: app.voice(owner, "Me"), range(4))} == {"today's"}
    assert engine.refits == 1 and Voice.load(data_home() / "voices/me.safetensors").weights == "today's"

    name = app.keep_voice(visitor, stale)
    assert engine.refits == 2 and app.voice(visitor, name).weights == "today's" and engine.refits == 2
    assert app.keep_voice(visitor, stale) == name and engine.refits == 2


def test_a_voice_that_the_released_studio_saved_speaks(start, studio):
    (folder := data_home() / "voices").mkdir(parents=True)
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
    assert not engine.tuning.is_set()


def test_a_visitors_list_is_theirs_and_cannot_swell_a_text(start):
    app, owner, visitor = start()
    app.keep_lexicon(visitor, typed := "a = " + "long " * 30)
    for wrong, message in {"one two three four": "Line 1", "a = b\n" * 2000: "10,000 characters"}.items():
        with pytest.raises(StudioError, match=message):
            app.keep_lexicon(visitor, wrong)
    assert (app.lexicon(visitor), app.lexicon(owner)) == (typed, "")
    assert app.visitor(visitor).speak("a b")
    with pytest.raises(StudioError, match="once the pronunciation list is applied"):
        app.visitor(visitor).speak("a " * 400)
