"""What the pages need to know about Gradio's components and events."""

from collections.abc import Collection
from typing import Any

import gradio as gr
from gradio.blocks import Block


def components_of(blocks: gr.Blocks) -> list[Any]:
    """Every component and container, in the order they were made. Gradio has no public way to list them."""
    return list(blocks.blocks.values())


def as_update(change: object) -> dict[str, Any]:
    """A new value, a `gr.update` or a component such as `gr.Button(visible=False)`, as a `gr.update`."""
    if isinstance(change, Block):  # Gradio reads its arguments only when an event returns it, and a task is no event
        return gr.update(**change.constructor_args)
    if isinstance(change, dict):
        return change
    return gr.update(value=change)


def hide_events(blocks: gr.Blocks, reserved_names: Collection[str]) -> None:
    """Takes the events made so far out of the API's listing. Gradio can only be told so for one event at a time."""
    for event in blocks.fns.values():
        event.api_visibility = "private"
        if event.api_name in reserved_names:  # an event is named after its function
            event.api_name = f"page_{event.api_name}"


async def page_request(request: Any) -> gr.Request:
    """The request of a view's server function, as an event would get it.

    Gradio hands over the web framework's own, whose session is only in its body, and a browser that keeps no cookies
    is known by nothing else.
    """
    body = await request.json()
    return gr.Request(request, session_hash=body["session_hash"])
