"""Listening tests: designs, stimuli, the listeners' server, screening and statistics. Imports neither torch nor gradio.

A study goes `design` -> `plan` -> `build` -> `store`; listeners reach it through `web`, `sitting` and `schedule`; its
answers go `results` (or `ratings`, for other people's) -> `analysis` -> `report`. What differs between tests
is declared in `kinds` and `layouts`.
"""
