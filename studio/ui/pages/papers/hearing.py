"""A pair's takes, and their cards."""

from dataclasses import replace
from typing import Any

from studio.audio.files import Recording
from studio.audio.take import Take
from studio.server.jobs.table import HostedStudio
from studio.ui.pages.papers.claims import Line, Pair, Side
from studio.ui.tasks import Task
from studio.ui.widgets.cards import Card, board

_CLIP_SECONDS = 5


def take_of(task: Task, pair: Pair, side: Side, line: Line) -> Take:
    demos = task.app.demos

    def speak(studio: HostedStudio) -> Take:
        voice: dict[str, Any] = {"voice": demos.clone(task.report, clean=False)} if pair.cloned else {}
        task.say(f"Making “{side.title}”")
        take = studio.speak(line.text, side.system, progress=task.check, **side.settings | voice)
        return studio.edit(take, line.edited, line.text, progress=task.check) if side.edits else take

    return demos.take((pair.cloned, side.system, side.settings, side.edits, line), speak, task.report)


def pair_board(task: Task, pair: Pair) -> str:
    """The sides play by themselves, one after another."""
    cards = [_card(task, side.title, side.about, take_of(task, pair, side, pair.line)) for side in pair.sides]
    cards[0].autoplay = True
    if pair.cloned:
        cards.append(_noisy_clip(task))
    return board(cards, pair.line.text, gloss=pair.gloss, in_turn=True)


def _noisy_clip(task: Task) -> Card:
    clip = task.app.demos.noisy_clip(task.report)
    start = Recording(clip.audio[: _CLIP_SECONDS * clip.sample_rate], clip.sample_rate)
    about = f"The first {_CLIP_SECONDS} of {clip.seconds:.0f} seconds: a synthetic voice, with noise added"
    return replace(_card(task, "What it was cloned from", about, start), in_play_all=False)


def _card(task: Task, title: str, about: str, sound: Take | Recording) -> Card:
    card = Card(title, about, sound=task.publish(sound, title))
    card.draw(sound)
    if isinstance(sound, Take):
        card.style = sound.style
        card.spans = sound.spans
        card.language = sound.language
    return card
