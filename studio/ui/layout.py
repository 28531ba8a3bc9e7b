"""The frame around the pages: the masthead, the tabs and the look."""

from typing import Any

import gradio as gr

from studio.listening.study import Study
from studio.server.context import AppContext
from studio.ui.pages import arena, edit, studies, usage, vocoder
from studio.ui.pages.clone.page import ClonePage
from studio.ui.pages.compare.page import ComparePage
from studio.ui.pages.papers.page import PapersPage, tagline
from studio.ui.pages.prosody.page import ProsodyPage
from studio.ui.tasks import Shell, Task
from studio.ui.theme import theme
from studio.ui.views import STATIC, UNQUEUED, render, view
from studio.ui.workspace import Workspaces

_FIRST_TABS = ("compare", "clone", "prosody", "edit", "vocoder")  # the page opens on the first that visitors have


def appearance() -> dict[str, Any]:
    """Arguments for `Blocks.launch`."""
    scripts = [path.read_text(encoding="utf-8") for path in sorted(STATIC.glob("*.js"))]
    return {
        "theme": theme(),
        "css_paths": sorted(STATIC.glob("*.css")),
        "head": "".join(f"<script>{script}</script>" for script in scripts),
        "favicon_path": STATIC / "icon.svg",
        "footer_links": ["api"],
    }


def _masthead(device: str, note: str | None = None) -> str:
    return render("masthead", tagline=tagline(), device=device, note=note)


def build_blocks(app: AppContext) -> gr.Blocks:
    owner_tabs: list[gr.Tab] = []

    def page(title: str, name: str) -> gr.Tab:
        """A tab that visitors do not get starts out hidden, and `admit_owner` shows it."""
        tab = gr.Tab(title, id=name, visible=name in app.settings.pages)
        if not tab.visible:
            owner_tabs.append(tab)
        return tab

    def name_device(request: gr.Request) -> str:
        studio = app.visitor(request)
        return _masthead(studio.device_name, studio.device_note)

    def admit_owner(request: gr.Request) -> dict[gr.Tab, gr.Tab]:
        return {tab: gr.Tab(visible=app.is_owner(request)) for tab in owner_tabs}

    def to_study(task: Task, conditions: list[dict[str, Any]], sentence: str) -> None:
        entrances.add_conditions(task, conditions, sentence)
        show_studies(task)

    def show_study(task: Task, study: Study) -> None:
        entrances.open_study(task, study)
        show_studies(task)

    def show_studies(task: Task) -> None:
        task.show({tabs: gr.update(selected="listening"), tests: gr.update(selected="studies")})

    with gr.Blocks(title="TTS Studio", analytics_enabled=False, fill_width=True) as blocks:
        masthead = view(_masthead("Starting…"), "masthead")
        blocks.load(name_device, outputs=masthead, show_progress="hidden")
        workspaces = Workspaces(app)
        first = next((name for name in _FIRST_TABS if name in app.settings.pages), "listening")
        with gr.Tabs(selected=first, overflow_behavior="wrap", elem_id="pages") as tabs:
            shell = Shell(app, blocks, tabs, workspaces)
            with page("Compare", "compare") as tab:
                compare = ComparePage(shell, tab, to_study)
            with page("Clone a voice", "clone") as tab:
                ClonePage(shell, tab, compare.voice)
            with page("Prosody", "prosody") as tab:
                ProsodyPage(shell, tab)
            with page("Edit speech", "edit"):
                edit.EditPage(shell)
            with page("Vocoder", "vocoder"):
                vocoder.VocoderPage(shell)
            with gr.Tab("Listening tests", id="listening"), gr.Tabs() as tests:  # the owner may sign in here
                with page("Arena", "arena"):
                    arena.ArenaPage(shell)
                with gr.Tab("Studies", id="studies"):
                    entrances = studies.build(shell)
            with page("About the papers", "about") as tab:
                PapersPage(shell, tab, show_study)
            with page("Usage", "usage") as tab:
                usage.UsagePage(shell, tab)
        view(render("terms", terms=app.settings.terms, contact=app.settings.contact), "terms")
        gr.on([shell.opened, tabs.change], admit_owner, outputs=owner_tabs, **UNQUEUED)
        workspaces.connect(blocks)
    return blocks
