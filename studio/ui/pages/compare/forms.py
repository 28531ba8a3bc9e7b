"""The forms under the cards: more settings, and the owner's form for another card."""

import gradio as gr

from studio.core.errors import StudioError
from studio.systems import Settings, arguments
from studio.ui.pages.compare.runs import Slot
from studio.ui.tasks import Shell, Task
from studio.ui.views import UNQUEUED
from studio.ui.widgets.inputs import number_field, voice_picker

_MOST_DIGITS = 29  # more than any setting has; `int` refuses a very long string


class SettingsForm:
    def __init__(self, shell: Shell) -> None:
        registry = shell.app.systems
        with gr.Accordion("More settings: systems, seed, speed and pronunciation", open=False) as self.fold:
            choices = [(system.title, name) for name, system in registry.items()]
            self.systems = gr.CheckboxGroup(choices, value=list(registry), label="Systems", elem_classes="inline")
            with gr.Row(elem_classes="sheet"):
                self.seed = gr.Number(0, label="Seed", info="Another seed gives another take.", precision=0)
                self.speed = gr.Number(  # a slider's box turns into its lowest value when it is emptied
                    1,
                    label="Speed",
                    info=f"From {arguments.MIN_SPEED:g} to {arguments.MAX_SPEED:g} times the usual.",
                    placeholder="1",
                    step=0.05,
                )
                self.lexicon = gr.Textbox(
                    label="Pronunciations",
                    info="One word a line, respelled or in IPA between slashes. The owner's list is kept.",
                    placeholder="Nike = nigh-kee\nNguyen = /wɪn/",
                    lines=3,
                    min_width=280,
                )
            with gr.Row(elem_classes="actions"):
                self.button = gr.Button("Speak with these", size="md", scale=0, min_width=180)
        # The list as this tab last saved or read it, so that a tab left open never writes over a newer one.
        self.saved = gr.Textbox(label="Pronunciations as saved", visible="hidden")

        def read_owners_list(request: gr.Request, typed: str | None, saved: str | None) -> object:
            if not shell.app.is_owner(request) or _is_edited(typed, saved):
                return gr.skip()
            latest = shell.app.lexicon(request)
            return latest, latest

        boxes = [self.lexicon, self.saved]
        shell.opened(read_owners_list, boxes, boxes, **UNQUEUED)

    def save_lexicon(self, task: Task, typed: str | None, saved: str | None) -> None:
        """A visitor's list is saved every time, since the server forgets it when their visit ends."""
        if task.app.is_owner(task.request) and not _is_edited(typed, saved):
            return
        try:
            task.app.keep_lexicon(task.request, typed or "")
        except StudioError:
            task.show({self.fold: gr.Accordion(open=True)})
            raise
        task.show({self.saved: typed})


def _is_edited(typed: str | None, saved: str | None) -> bool:
    return (typed or "") != (saved or "")


class NewCardForm:
    def __init__(self, shell: Shell, tab: gr.Tab) -> None:
        systems = [(system.title, name) for name, system in shell.app.systems.items()]
        with gr.Accordion("Add a card with other settings", open=False, visible=False) as self.fold:
            with gr.Row(elem_classes="sheet"):
                system = gr.Dropdown(systems, label="System", filterable=False, min_width=150, scale=2)
                voice = voice_picker(shell, tab, "Its voice", unset="As above")
                steps = number_field("Diffusion steps")
                iterations = number_field("Vocoder iterations")
                seed = number_field("Its seed", unset="As above")
            with gr.Row(elem_classes="actions"):
                self.button = gr.Button("Add the card", size="md", scale=0, min_width=180)
        self.fields = [system, voice, steps, iterations, seed]

    @staticmethod
    def slot(task: Task, name: str, voice: str, steps: str | None, iterations: str | None, seed: str | None) -> Slot:
        """The card that the values of `fields` ask for."""
        system = task.app.systems.named(name)
        own_seed = _number(seed)
        own = Settings(
            voice=voice or None,
            steps=arguments.optional_whole(_number(steps), "Steps", arguments.MAX_STEPS),
            iterations=arguments.optional_whole(_number(iterations), "Iterations", arguments.MAX_ITERATIONS),
            seed=None if own_seed is None else arguments.seed_of(own_seed),
        )
        if not own.given:
            raise StudioError(
                "That card would be the same as the system's own. Give it a voice, steps, iterations or a seed."
            )
        if unmet := sorted(own.given.keys() - system.takes):
            raise StudioError(
                f"{system.title} takes no {' or '.join(unmet)}. Leave that empty, or pick another system."
            )
        return Slot(system, own)


def _number(typed: str | None) -> object:
    """What is not a number stays as it was typed, for the check to quote."""
    typed = (typed or "").strip()
    if typed.isdecimal() and len(typed) <= _MOST_DIGITS:
        return int(typed)
    return typed or None
