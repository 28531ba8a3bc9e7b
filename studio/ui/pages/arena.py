"""The arena: hear two unnamed systems say your sentence, vote, and see who they were."""

import asyncio
import secrets
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import gradio as gr

from studio.audio.files import Recording
from studio.audio.take import Take
from studio.core.errors import StudioError
from studio.listening.arena.bradley_terry import Entrant
from studio.listening.arena.votes import Arena, Battle, draw
from studio.listening.json_files import is_lasting
from studio.server.gradio.components import page_request
from studio.systems import System
from studio.text import language_of
from studio.ui.tasks import Runner, Shell, Task
from studio.ui.views import heading, render, view
from studio.ui.widgets.cards import Sound

MAX_CHARACTERS = 300
_SHARES = {"a": 1.0, "tie": 0.5, "b": 0.0}  # of a win, for side A
_LEAST_LISTENING = 0.8  # of the clips' length, since a player may run a little ahead of the server's clock


@dataclass
class _Round:
    """A tab's current pair. It never leaves the server."""

    battle: Battle | None = None
    text: str = ""
    sounds: list[Sound] = field(default_factory=list)
    votable_at: float = 0.0  # when both clips can have been heard
    voted: bool = False
    failed: tuple[str, ...] = ()  # systems that sit the next pair out


class ArenaPage:
    def __init__(self, shell: Shell) -> None:
        self._app = shell.app
        self._arena = Arena(shell.app.home / "arena")
        self._voters: WeakKeyDictionary[object, str] = WeakKeyDictionary()  # a random token for each visit

        async def leaderboard(request: gr.Request, _: object) -> str:
            return await asyncio.to_thread(self._leaderboard, await page_request(request))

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
            button = gr.Button("Hear two systems", variant="primary", scale=0, min_width=190)
        runner = Runner(shell, "arena-status")
        # Both scripts are in static/votes.js.
        self._stage = view(
            render("battle", sounds=[], names=None), elem_id="battle", script="studio.battle(element, trigger, watch)"
        )
        view(
            render("heading", title="Leaderboard", lead=""),
            elem_id="leaderboard",
            script="studio.leaderboard(element, props, server)",
            server_functions=[leaderboard],
        )
        current = shell.keep(_Round)
        runner.on([button.click, text.submit], self._start_round, [current, text])
        runner.on([self._stage.select], self._vote, [current])

    def _title(self, name: str) -> str:
        """A system that has votes may since have left the studio."""
        systems = self._app.systems
        return systems[name].title if name in systems else name

    def _leaderboard(self, request: gr.Request) -> str:
        self._app.require_page(request, "arena")
        leaderboard = self._arena.leaderboard()
        return render(
            "leaderboard",
            standings=leaderboard.standings,
            unreadable=leaderboard.unreadable,
            row_counts=Counter(standing.system for standing in leaderboard.standings),
            title=self._title,
            day=_day,
            lasting=is_lasting(self._arena.folder),
        )

    def _start_round(self, task: Task, current: _Round, typed: str | None) -> None:
        self._app.require_page(task.request, "arena")
        text = typed or ""
        if len(text) > MAX_CHARACTERS:
            raise StudioError(f"The arena takes up to {MAX_CHARACTERS} characters. Type a shorter sentence.")
        language = language_of(text)
        *pair, voice = draw(self._app.systems.lineup(language), language, current.failed)
        a, b = _speak_pair(task, current, pair, text, voice)
        sounds = _publish_blind(task, a, b)
        current.battle = Battle(secrets.token_hex(8), Entrant(a.model, a.weights), Entrant(b.model, b.weights))
        current.text = text
        current.sounds = sounds
        current.voted = False
        current.votable_at = time.monotonic() + _LEAST_LISTENING * sum(sound.seconds for sound in sounds)
        task.show({self._stage: render("battle", id=current.battle.id, sounds=sounds, names=None)})

    def _vote(self, task: Task, current: _Round) -> None:
        self._app.require_page(task.request, "arena")
        battle_id, _, choice = task.selected.partition(" ")
        battle = current.battle
        if battle is None or battle_id != battle.id or choice not in _SHARES:
            raise StudioError("That pair has expired. Ask for a new one.")
        if current.voted:  # a double click
            return
        if time.monotonic() < current.votable_at:
            raise StudioError("Listen to both clips to their end before you vote.")
        voter = self._voters.setdefault(self._app.caller(task.request).visit, secrets.token_hex(8))
        self._arena.vote(battle, _SHARES[choice], voter)
        current.voted = True
        names = [self._title(battle.a.system), self._title(battle.b.system)]
        task.show({self._stage: render("battle", id=battle_id, sounds=current.sounds, names=names, choice=choice)})
        for name, sound in zip(names, current.sounds, strict=True):  # only now, since the list names them
            task.offer(f"{name}, in the arena: {current.text[:60]}", sound)


def _speak_pair(task: Task, current: _Round, pair: Sequence[System], text: str, voice: str | None) -> list[Take]:
    """They speak in the order of their names and show no progress, so that nothing tells which is on which side."""
    names = tuple(sorted(system.name for system in pair))
    current.failed = names  # both sit out if the call fails as a whole
    task.say("Two systems are speaking")
    takes = task.studio.compare(text, voice=voice, seed=secrets.randbelow(2**31), models=names, progress=task.check)
    current.failed = tuple(name for name in names if name not in takes)
    if current.failed:
        reason = task.app.explain(task.request, takes.missing[current.failed[0]])
        raise StudioError(f"{reason} Nothing is counted against it. Ask for another pair.")
    return [takes[system.name] for system in pair]


def _publish_blind(task: Task, a: Take, b: Take) -> list[Sound]:
    """At one loudness and one sample rate, since either could give a system away."""
    from studio.audio.loudness import level  # it takes a second to import, and the page should be up first

    rate = max(a.sample_rate, b.sample_rate)
    resampled = [Recording(take.audio, take.sample_rate).at(rate) for take in (a, b)]
    levelled = level(resampled, rate)
    return [task.publish(Recording(audio, rate), side) for side, audio in zip("AB", levelled, strict=True)]


def _day(seconds: float) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(seconds))
