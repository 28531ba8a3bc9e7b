"""The named endpoints, for `gradio_client` and plain HTTP. docs/api.md describes them."""

import gradio as gr

from studio.ui.context import AppContext


def add_endpoints(app: AppContext) -> None:
    """Call inside the Blocks."""

    def voices(request: gr.Request) -> list[str]:
        """Lists the built-in voices and your own."""
        return list(app.voices(request))

    gr.api(voices, api_name="voices")
