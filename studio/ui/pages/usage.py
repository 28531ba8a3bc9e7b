"""The Usage page: the owner's view of how the studio is used, and the addresses that are blocked."""

import gradio as gr

from studio.ui.tasks import Runner, Shell, Task
from studio.ui.views import UNQUEUED, heading, render, view


class UsagePage:
    def __init__(self, shell: Shell, tab: gr.Tab) -> None:
        self._app = shell.app
        heading("Usage", "Only you see this page. The studio counts jobs, and keeps none of their text or audio.")
        self._report = view(elem_id="usage")
        with gr.Row(elem_classes="actions"):
            self._address = gr.Textbox(
                label="Address to block", placeholder="203.0.113.7 or 203.0.113.0/24", container=False, max_lines=1
            )
            block = gr.Button("Block this address", scale=0, min_width=190)
        runner = Runner(shell, "usage-status")
        tab.select(self._html, outputs=self._report, **UNQUEUED)
        runner.on([block.click, self._address.submit], self._block_typed, [self._address])
        runner.on([self._report.select], self._click)

    def _html(self, request: gr.Request) -> str:
        app = self._app
        app.require_owner(request)
        return render(
            "usage",
            queued=app.host.queued,
            temporary_bytes=app.visits.size,
            days=app.usage.days(),
            addresses=app.usage.addresses(),
            blocked=app.blocklist.entries(),
        )

    def _block_typed(self, task: Task, entry: str | None) -> None:
        self._app.require_owner(task.request)
        self._app.blocklist.block(entry or "")
        task.show({self._report: self._html(task.request), self._address: ""})

    def _click(self, task: Task) -> None:
        """Block, Unblock or Refresh. All three draw the report again."""
        self._app.require_owner(task.request)
        action, _, entry = task.selected.partition(" ")
        if action == "block":
            self._app.blocklist.block(entry)
        elif action == "unblock":
            self._app.blocklist.unblock(entry)
        task.show({self._report: self._html(task.request)})
