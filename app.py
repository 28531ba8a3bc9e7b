"""Starts the studio: `python app.py` is `tts-studio serve`, and is what a Hugging Face Space runs."""

import sys

from studio.cli import main

if __name__ == "__main__":
    raise SystemExit(main(["serve", *sys.argv[1:]]))
