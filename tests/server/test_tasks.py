"""A page's tasks, and what they leave in the tab's workspace, with no browser."""

import asyncio
import threading
from types import SimpleNamespace

import gradio as gr
import pytest
from starlette.requests import Request

from studio.server.context import AppContext
from studio.ui import tasks
from studio.ui.tasks import Runner, Shell, Task
from studio.ui.workspace import Workspaces

REQUEST = gr.Request(Request({"type": "http", "headers": [], "client": ("127.0.0.1", 1)}), session_hash="a load")


@pytest.fixture
def page(engine):
    app = AppContext(engine)
    with gr.Blocks() as blocks:
        shell = Shell(app, blocks, gr.Tabs(), Workspaces(app))
        runner = Runner(shell, "status")
        field = gr.Textbox()
        shell.workspaces.connect(blocks)
    yield shell, runner, field
    app.visits.close()


def start(shell, runner, work, after=None):
    task = Task(shell, REQUEST, runner, selected="", cause=work)
    task.start(lambda: work(task), after=after, uploads=[])
    return task


def join_tasks():
    for thread in threading.enumerate():
        if thread.name == "page task":
            thread.join(30)


def news(shell, drawn=0, seen=0):
    return asyncio.run(shell.workspaces.of(REQUEST).news(drawn, seen))


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_status_that_cannot_be_drawn_holds_up_no_later_task(page, monkeypatch):
    shell, runner, _ = page

    def render(template, message, **_):
        if message == "First.":
            raise ValueError("a fault in the template")
        return message

    monkeypatch.setattr(tasks, "render", render)
    first = start(shell, runner, lambda task: "First.")
    second = start(shell, runner, lambda task: "Second.", after=first)
    assert second.finished.wait(30)
    join_tasks()
    latest = news(shell)
    assert not latest["busy"]
    assert [update["value"] for update in latest["updates"]] == ["Second."]


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_task_whose_last_status_has_no_place_on_the_page_still_finishes(page):
    shell, runner, _ = page
    runner.status = gr.HTML()
    task = start(shell, runner, lambda task: "Done.")
    assert task.finished.wait(30)
    join_tasks()
    assert not news(shell)["busy"]


def test_a_task_that_gets_no_thread_leaves_the_page_idle(page, monkeypatch):
    shell, runner, _ = page

    class Refused(threading.Thread):
        def start(self):
            raise RuntimeError("can't start new thread")

    monkeypatch.setattr(tasks, "threading", SimpleNamespace(Thread=Refused, Event=threading.Event))
    with pytest.raises(RuntimeError, match="new thread"):
        start(shell, runner, lambda task: "Done.")
    assert not shell.workspaces.of(REQUEST).tasks


def test_a_reload_gets_every_property_again_but_no_value_that_the_user_may_have_changed(page):
    shell, runner, field = page
    task = start(shell, runner, lambda task: task.show({field: gr.update(value="Heard.", visible=False)}))
    assert task.finished.wait(30)

    def of_the_field(updates):
        return {each["name"]: each["value"] for each in updates if each["index"] == 3}  # after the tabs and two views

    first_load = news(shell)
    assert of_the_field(first_load["updates"]) == {"value": "Heard.", "visible": False}
    assert of_the_field(news(shell, seen=first_load["serial"])["updates"]) == {"visible": False}
