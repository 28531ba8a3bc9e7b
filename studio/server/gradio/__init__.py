"""Every use of Gradio's internals: whatever its documentation does not promise, in Python and in `browser.js`.

Each use says why no public API will do, and tests/server/test_gradio.py fails if Gradio changes it, or if another
package of the studio comes to rely on one. The exception is studio/ui/static/frame.css, which styles a few of
Gradio's class names and changes no behaviour.
"""
