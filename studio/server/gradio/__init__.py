"""Every use of Gradio's internals."""
