"""The owner's view of how the studio is used, and the addresses that are shut out."""

import gradio as gr

from studio.ui.tasks import Runner, Shell, Task
from studio.ui.views import UNQUEUED, heading, render, view


def build(shell: Shell, tab: gr.Tab) -> None:
    app = shell.app

    def html(request: gr.Request) -> str:
        app.require_owner(request)
        now = {"queued": app.host.queued, "temporary_bytes": app.visits.size}
        lists = {"days": app.usage.days(), "addresses": app.usage.addresses(), "blocked": app.blocklist.entries()}
        return render("usage", **now, **lists)

    def change(task: Task, action: str, entry: str) -> None:
        app.require_owner(task.request)
        if action in ("block", "unblock"):
            (app.blocklist.block if action == "block" else app.blocklist.unblock)(entry)
        task.show({report: html(task.request)})

    def block_typed(task: Task, entry: str | None) -> None:
        change(task, "block", entry or "")
        task.show({address: ""})

    heading("Usage", "Only you see this page. The studio counts jobs, and keeps none of their text or audio.")
    report = view(elem_id="usage")
    with gr.Row(elem_classes="actions"):
        address = gr.Textbox(
            label="Address to block", placeholder="203.0.113.7 or 203.0.113.0/24", container=False, max_lines=1
        )
        block = gr.Button("Block this address", scale=0, min_width=190)
    runner = Runner(shell, "usage-status")
    tab.select(html, outputs=report, **UNQUEUED)
    runner.on([block.click, address.submit], block_typed, [address])
    runner.on([report.select], lambda task: change(task, *task.selected.partition(" ")[::2]))
