"""The pages, as Gradio Blocks: their frame, what each browser tab holds, and the tasks that do their work."""
