"""The Gradio app: one module per page, and the only package that imports gradio."""
