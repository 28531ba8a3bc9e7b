"""The named endpoints, through `gradio_client`."""

from pathlib import Path

import numpy as np
import pytest
from gradio_client import handle_file
from gradio_client.exceptions import AppError

from studio.audio.files import read_audio
from studio.server.jobs.watermark import NOTE

pytestmark = pytest.mark.slow
MANUAL = Path(__file__).parents[2].joinpath("docs/api.md").read_text("utf-8")


def test_a_take_has_its_words_as_spoken_and_as_typed_and_its_subtitles(server, connect):
    asked = {"style": "A man, slowly.", "lexicon": {"Nike": "there"}, "speed": 2}
    take = connect(server).predict("Hi Nike, 2.", **asked, api_name="/speak")
    assert take["model"] == "pl-tts"
    assert {"style", "speed"} <= set(take["inputs"])
    assert take["style"]["gender"]["value"] == "male"
    assert take["spoken"] == "Hi there, two."
    assert [word["text"] for word in take["words"]] == ["Hi", "there,", "two."]
    assert [word["text"] for word in take["typed"]] == ["Hi", "Nike,", "2."]
    assert take["typed"][1] == {"text": "Nike,", "start": 0.1, "end": 0.2, "gap": " ", "ends_sentence": False}
    assert take["subtitles"]["srt"].splitlines()[:3] == ["1", "00:00:00,000 --> 00:00:00,300", "Hi Nike, 2."]
    assert take["subtitles"]["vtt"].startswith("WEBVTT\n\n") and "00:00:00.300\nHi Nike, 2." in take["subtitles"]["vtt"]
    fields = MANUAL.partition("| Field of a take |")[2].partition("\n\n")[0]
    assert not [name for name in take if f"`{name}`" not in fields]


def test_every_endpoint_works_and_is_documented(server, engine, connect, wav):
    ann = connect(server, download=True)
    bob = connect(server)
    clip = handle_file(wav(3))
    takes = ann.predict("Hi there.", seed=3, api_name="/compare")
    alone = engine.speak("Hi there.", "pl-tts", seed=3).audio
    np.testing.assert_allclose(read_audio(takes["pl-tts"]["audio"]).audio, alone, atol=1e-4)
    assert "style" in ann.predict(api_name="/systems")["pl-tts"]["takes"]

    voice = ann.predict([clip], True, "Ann", ["Hello."], 0, api_name="/clone")
    assert NOTE in ann.predict("Hi there.", voice=voice["name"], api_name="/speak")["notes"]
    with pytest.raises(AppError, match="no voice called 'Ann'"):
        bob.predict("Hi there.", voice="Ann", api_name="/speak")
    assert ann.predict("Ann", api_name="/forget_voice") == list(engine.voices)
    assert bob.predict(handle_file(voice["file"]), True, api_name="/load_voice")["name"] == "Ann"

    assert ann.predict(clip, api_name="/transcribe") == engine.transcript
    edit = ann.predict(clip, "One red door.", True, "One green door.", api_name="/edit")
    assert edit["spans"] == [[1, 2]] and NOTE in edit["notes"]
    rebuilt = ann.predict(clip, True, "mel", api_name="/resynthesize")
    assert NOTE in rebuilt["notes"]
    assert (rebuilt["typed"], rebuilt["subtitles"]) == ([], {})

    for name, endpoint in ann.view_api(return_format="dict")["named_endpoints"].items():
        (row,) = [line for line in MANUAL.splitlines() if line.startswith(f"| `{name}`")]
        assert all(f"`{parameter['parameter_name']}" in row for parameter in endpoint["parameters"])


def test_plain_http_may_leave_arguments_out(server, browse):
    page = browse(server)
    event = page.post("gradio_api/call/v2/speak", json={"text": "Hello there."}).json()["event_id"]
    assert '"spoken": "Hello there."' in page.get(f"gradio_api/call/speak/{event}").text
