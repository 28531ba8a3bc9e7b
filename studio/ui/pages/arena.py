"""The arena: hear two unnamed systems say your sentence, vote, and see who they were."""

import asyncio
import secrets
import time
from collections import Counter
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import gradio as gr

from studio.audio.files import Recording
from studio.core.errors import StudioError
from studio.listening.arena.bradley_terry import Entrant
from studio.listening.arena.votes import Arena, Battle, draw
from studio.listening.json_files import is_lasting
from studio.text import language_of
from studio.ui.tasks import Runner, Shell, Task
from studio.ui.views import heading, page_request, render, view
from studio.ui.widgets.cards import Sound

MAX_CHARACTERS = 300
_SHARES = {"a": 1.0, "tie": 0.5, "b": 0.0}
_CLOCK_TOLERANCE = 0.8


@dataclass
class _Round:
    """A tab's current pair. It never leaves the server."""

    battle: Battle | None = None
    text: str = ""
    sounds: list[Sound] = field(default_factory=list)
    votable_at: float = 0.0  # when both clips can have been heard
    voted: bool = False
    failed: tuple[str, ...] = ()  # systems that sit the next pair out


def build(shell: Shell) -> None:
    app = shell.app
    arena = Arena(shell.app.home / "arena")
    voters: WeakKeyDictionary[object, str] = WeakKeyDictionary()  # a random token for each visit

    def title(name: str) -> str:
        return app.systems[name].title if name in app.systems else name

    def board(request: gr.Request) -> str:
        app.require_page(request, "arena")
        found = arena.leaderboard()
        rows = Counter(each.system for each in found.standings)
        return render("leaderboard", **vars(found), rows=rows, title=title, day=_day, lasting=is_lasting(arena.folder))

    async def leaderboard(request: gr.Request, _: object) -> str:
        return await asyncio.to_thread(board, await page_request(request))

    def speak(task: Task, text: str, current: _Round) -> None:
        from studio.audio.loudness import level  # it takes a second to import, and the page should be up first

        app.require_page(task.request, "arena")
        if len(text := text or "") > MAX_CHARACTERS:
            raise StudioError(f"The arena takes up to {MAX_CHARACTERS} characters. Type a shorter sentence.")
        language = language_of(text)
        *pair, voice = draw(app.systems.lineup(language), language, current.failed)
        # In a fixed order and with no progress shown, so that nothing tells of the sides.
        current.failed = names = tuple(sorted(system.name for system in pair))
        task.say("Two systems are speaking")
        takes = task.studio.compare(text, voice=voice, seed=secrets.randbelow(2**31), models=names, progress=task.check)
        current.failed = tuple(name for name in names if name not in takes)
        if current.failed:
            reason = app.explain(task.request, takes.missing[current.failed[0]])
            raise StudioError(f"{reason} Nothing is counted against it. Ask for another pair.")

        a, b = (takes[system.name] for system in pair)
        rate = max(a.sample_rate, b.sample_rate)  # a file's own rate would name its system
        clips = level([Recording(take.audio, take.sample_rate).at(rate) for take in (a, b)], rate)
        sounds = [task.sound(Recording(audio, rate), side) for side, audio in zip("AB", clips, strict=True)]
        current.battle = Battle(secrets.token_hex(8), Entrant(a.model, a.weights), Entrant(b.model, b.weights))
        current.text = text
        current.sounds = sounds
        current.voted = False
        current.votable_at = time.monotonic() + _CLOCK_TOLERANCE * sum(sound.seconds for sound in sounds)
        task.show({stage: render("battle", id=current.battle.id, sounds=sounds, names=None)})

    def vote(task: Task, current: _Round) -> None:
        app.require_page(task.request, "arena")
        identity, _, choice = task.selected.partition(" ")
        if (battle := current.battle) is None or identity != battle.id or choice not in _SHARES:
            raise StudioError("That pair has expired. Ask for a new one.")
        if current.voted:  # a double click
            return
        if time.monotonic() < current.votable_at:
            raise StudioError("Listen to both clips to their end before you vote.")
        arena.vote(battle, _SHARES[choice], voters.setdefault(app.caller(task.request).visit, secrets.token_hex(8)))
        current.voted = True
        names = [title(battle.a.system), title(battle.b.system)]
        task.show({stage: render("battle", id=identity, sounds=current.sounds, names=names, choice=choice)})
        for name, sound in zip(names, current.sounds, strict=True):  # only now, since the list names them
            task.offer(f"{name}, in the arena: {current.text[:60]}", sound)

    heading("Arena", "Two systems say your sentence at the same loudness. Vote to see who they are.")
    with gr.Row(elem_classes="actions"):
        text = gr.Textbox(
            "The ferry leaves at nine, so let's meet by the harbour clock.",
            label="Sentence",
            container=False,
            max_lines=1,
            scale=1,
            min_width=280,
            elem_id="arena-text",
        )
        go = gr.Button("Hear two systems", variant="primary", scale=0, min_width=190)
    runner = Runner(shell, "arena-status")
    current = shell.keep(_Round)
    stage = view(render("battle", sounds=[], names=None), "battle", "studio.battle(element, trigger, watch)")
    script = "studio.leaderboard(element, props, server)"  # both are in static/votes.js
    view(render("heading", title="Leaderboard", lead=""), "leaderboard", script, server_functions=[leaderboard])
    runner.on([go.click, text.submit], speak, [text, current])
    runner.on([stage.select], vote, [current])


def _day(seconds: float) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(seconds))
