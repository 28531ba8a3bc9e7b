"""Blind listening tests, from their design to their statistics. Nothing here imports torch or Gradio.

A *study* compares *conditions* (systems, or folders of recordings) on *items* (sentences). One listener's pass through
it is a *sitting*, which is a series of *trials*.

    design/        what the owner asks for, and who hears what in which order
    study.py       a built study on disk
    sitting.py     one listener's answers on disk
    json_files.py  how both are written and read
    markup.py      text and tables as Markdown
    build/         checks a design, renders its stimuli and writes the study
    serve/         the site on which listeners take a study, which writes the sittings
    analysis/      reads sittings, or anyone's file of ratings, and gives statistics, tables and figures
    arena/         blind votes by any visitor, outside any study

`design` imports nothing else from here. The modules at this level may import `design`. The other four packages may
import both, and never one another.
"""
