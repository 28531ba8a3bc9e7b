"""The speech endpoint, through OpenAI's own client."""

import base64
import io
import itertools
import json
import random
import threading
import wave

import httpx
import numpy as np
import openai
import pytest
import soundfile

from studio.audio.files import read_audio, to_pcm16
from studio.audio.take import Take
from studio.audio.voice import Voice, VoiceClip
from studio.server.api.chat import is_wordless, readable
from studio.server.api.openai import STOCK_VOICES
from studio.server.jobs.watermark import mark
from studio.server.visitors.access import Caller
from studio.text import Lexicon, normalize
from tests.fake_engine import WEIGHTS
from tests.fake_takes import tone

TEXT = "The kettle is on. Has the last train left?"
A_SECOND = Take(tone(1.0), model="stable-tts")
HTTP = httpx.Client(verify=False, timeout=60)  # one for all, since making a client is slow
pytestmark = pytest.mark.slow


def speech_of(server, owner=False):
    key = server.app.auth.secret if owner else "anything"
    return openai.OpenAI(base_url=server.url + "v1", api_key=key, max_retries=0, http_client=HTTP).audio.speech


def pcm_of(speech, **options):
    return speech.create(**{"model": "tts-1", "input": TEXT, "voice": "alloy", "response_format": "pcm"} | options)


def test_stock_names_formats_styles_and_speed(server, engine):
    speech = speech_of(server)
    alone = engine.speak(TEXT, voice="george")
    assert pcm_of(speech, voice="ballad").content == to_pcm16(alone.audio).tobytes()
    assert set(STOCK_VOICES.values()) <= set(engine.voices)

    short = engine.speak("Hi there.", "gst-bert-tts", "emma", speed=0.5)
    for kind, start in {"mp3": b"ID3", "opus": b"OggS", "aac": b"\xff\xf1", "flac": b"fLaC", "wav": b"RIFF"}.items():
        options = {"model": "gst-bert-tts", "voice": {"id": "emma"}, "input": "Hi there.", "speed": 0.5}
        file = speech.create(**options, response_format=kind).content
        assert file.startswith(start) and read_audio(io.BytesIO(file)).seconds == pytest.approx(short.seconds, abs=0.1)
        if kind in ("flac", "wav"):
            assert np.array_equal(soundfile.read(io.BytesIO(file), dtype="int16")[0], to_pcm16(short.audio))

    clause = "and then the keeper climbed the stairs to light the lamp again"
    for sentence in ("Dr. Lee paid $3.50.", f"Night fell, {clause}, {clause}, {clause}."):
        file = pcm_of(speech, input=sentence, response_format="wav").content
        assert wave.open(io.BytesIO(file)).getnframes() == (len(file) - 44) / 2  # noqa: SIM115
        assert int.from_bytes(file[4:8], "little") == len(file) - 8
    for prose in ("Use the <voice> tag.", 'Close <prosody rate="slow"> again'):
        assert len(pcm_of(speech, input=prose).content) > 24_000

    styled = pcm_of(speech, model="gpt-4o-mini-tts-2025-12-15", input="Hi.", instructions="Slowly.").response
    assert styled.headers["x-studio-model"] == "pl-tts"
    unheeded = pcm_of(speech, model="stable-tts", input="Hi.", instructions="Slowly.").response
    assert "takes no style" in unheeded.headers["x-studio-notes"]


def test_only_a_visitors_clone_is_marked_and_the_owners_list_is_followed(serve, engine, wav):
    server = serve(engine)
    voice = engine.adapt([wav(3)], steps=0, name="Me")
    app = server.app
    text = "Nobody said these words."
    owner = Caller(app.visits.get("owner"), "", owner=True)
    app.keep_voice(owner, voice)
    app.keep_voice(Caller(app.visits.get("visitor"), "", owner=False), voice)
    app.keep_lexicon(owner, "Nike = words")
    owners = pcm_of(speech_of(server, owner=True), voice="Me", input="Nobody said these Nike.").content
    unmarked = engine.speak("Nobody said these Nike.", voice=voice, lexicon={"Nike": "words"})
    assert owners == to_pcm16(unmarked.audio).tobytes()
    with pytest.raises(openai.BadRequestError, match="no voice called 'Me'"):
        pcm_of(speech_of(server), voice="Me")
    visitors = pcm_of(speech_of(server), voice="Me", input=text, extra_headers={"Cookie": "tts-studio-visitor=visitor"})
    assert visitors.content == to_pcm16(mark(engine.speak(text, voice=voice)).audio).tobytes()


def test_audio_arrives_before_the_rest_is_made(server, engine, monkeypatch):
    heard = threading.Event()
    speech = speech_of(server).with_streaming_response

    def stream(text, *args, **kwargs):
        yield from [A_SECOND, A_SECOND]
        assert heard.wait(30)
        yield A_SECOND

    monkeypatch.setattr(engine, "stream", stream)
    for kind in ("pcm", "wav", "mp3", "aac", "opus"):
        received = b""
        heard.clear()
        with speech.create(model="tts-1", input=TEXT, voice="nova", response_format=kind) as response:
            for block in response.iter_bytes():
                received += block
                if len(received) > 1000:
                    heard.set()
        seconds = len(received) / 48_000 if kind == "pcm" else read_audio(io.BytesIO(received)).seconds
        assert seconds == pytest.approx(3, abs=0.1)


def test_events_a_failure_midway_and_a_caller_who_leaves(server, engine, monkeypatch, wait_until):
    speech = speech_of(server)

    def events():
        lines = pcm_of(speech, stream_format="sse").text.split("\n\n")
        return [json.loads(line.removeprefix("data: ")) for line in lines if line]

    *deltas, done = events()
    assert b"".join(base64.b64decode(delta["audio"]) for delta in deltas) == pcm_of(speech).content
    assert {delta["type"] for delta in deltas} == {"speech.audio.delta"} and done["type"] == "speech.audio.done"

    engine.fail("speak", MemoryError(), text="Has the last train left?")
    assert "out of memory" in events()[-1]["error"]["message"]
    with pytest.raises(openai.APIConnectionError):
        pcm_of(speech)

    def times_stopped():
        return server.app.usage.days()[0].outcomes["stopped"]

    before = times_stopped()
    monkeypatch.setattr(engine, "stream", lambda text, *args, **kwargs: itertools.repeat(A_SECOND))
    with speech.with_streaming_response.create(model="tts-1", input=TEXT, voice="nova") as response:
        next(response.iter_bytes())
    wait_until(lambda: times_stopped() > before)


def test_errors_and_limits_take_openais_form(serve, engine):
    server = serve(engine, jobs_per_minute=3)
    visitor = speech_of(server)
    owner = speech_of(server, owner=True)
    for error, parameter, options in [
        (openai.NotFoundError, "model", {"model": "nothing"}),
        (openai.BadRequestError, "voice", {"voice": "nobody"}),
        (openai.BadRequestError, "speed", {"speed": 5}),
        (openai.BadRequestError, "input", {"input": ""}),
        (openai.BadRequestError, "input", {"input": "a" * 4097}),
        (openai.BadRequestError, "response_format", {"response_format": "midi"}),
    ]:
        with pytest.raises(error) as refusal:
            pcm_of(owner, **options)
        assert (refusal.value.param, refusal.value.type) == (parameter, "invalid_request_error")
    url = server.url + "v1/audio/speech"
    assert "Invalid JSON" in HTTP.post(url, content=b"{").json()["error"]["message"]
    assert "At most 1 MB" in HTTP.post(url, content=bytes(1_100_000)).json()["error"]["message"]

    assert pcm_of(owner, input="a" + " " * 4095).content
    with pytest.raises(openai.BadRequestError, match=r"1,000 characters.*Use less. If [^.]*secret as the API key"):
        pcm_of(visitor, input="a" * 1001)
    engine.fail("speak", ValueError("an inner detail"))
    with pytest.raises(openai.InternalServerError, match="inside the studio"):
        pcm_of(visitor)
    engine.reset()
    assert pcm_of(visitor).content
    with pytest.raises(openai.RateLimitError, match="secret as the API key") as refusal:
        pcm_of(visitor)
    assert 0 < int(refusal.value.response.headers["retry-after"]) <= 61
    assert {"tts-1", "e3-tts"} <= {model.id for model in visitor._client.models.list()}


def test_a_chat_program_is_offered_voices_and_may_send_scraps(serve, engine):
    server = serve(engine, pages=())
    app = server.app
    voice = Voice("Me", (VoiceClip(tone(1.0), "Hi."),), weights=WEIGHTS)
    app.keep_voice(Caller(app.visits.get("owner"), "", owner=True), voice)
    owner = httpx.Client(base_url=server.url + "v1", headers={"Authorization": f"Bearer {app.auth.secret}"})
    voices = {"voices": [{"id": name, "name": name} for name in [*app.systems.voices, "Me"]]}
    assert owner.get("audio/voices").json() == voices

    # Open WebUI sends its key with speech, and none when it asks for the lists.
    base = owner.get("base_url").json()["base_url"]
    assert app.auth.secret not in base
    assert HTTP.get(f"{base}/audio/voices").json() == voices
    assert {"id": "e3-tts", "name": "E3-TTS"} in HTTP.get(f"{base}/audio/models").json()["models"]
    body = {"model": "tts-1", "voice": "Me", "input": "Hi."}
    body |= dict.fromkeys(["instructions", "speed", "response_format", "stream_format"])
    assert owner.post(f"{base}/audio/speech", json=body).headers["content-type"] == "audio/mpeg"
    assert "secret as the API key" in HTTP.post(f"{base}/audio/speech", json=body).json()["error"]["message"]
    for url in (f"{base}/base_url", f"{server.url}v1/models", f"{server.url}own/guess/v1/audio/voices"):
        assert HTTP.get(url).status_code == 403
    app.host.settings = app.settings.model_copy(update={"pages": ("api",)})
    assert HTTP.get(server.url + "v1/audio/voices").json() == {"voices": voices["voices"][:-1]}

    for scrap in ("...", "---", "👍", " \n", "</think>\n<think>", "```", "。", '<break time="1s"/>'):
        file = owner.post("audio/speech", json=body | {"input": scrap, "response_format": "wav"}).content
        assert file[40:] == (12_000).to_bytes(4, "little") + bytes(12_000), scrap
    assert read_audio(io.BytesIO(owner.post("audio/speech", json=body | {"input": "…"}).content)).seconds < 0.4
    owner.close()


@pytest.mark.parametrize(
    ("sent", "spoken"),
    [
        ("Use the <voice> tag.", "Use the voice tag."),
        ("End it with </speak> now.", "End it with speak now."),
        ("<speak> is the root.", "speak is the root."),
        ("Then type <break", "Then type break"),
        ('Say <sub alias="hello">hi</sub>.', "Say hello."),
    ],
)
def test_tags_that_make_no_ssml_are_words(sent, spoken):
    assert normalize(readable(sent)[0]).lower().rstrip(".") == spoken.lower().rstrip(".")


def test_no_stray_bracket_fails_but_a_whole_document_keeps_its_faults():
    draw = random.Random(0)
    pieces = ["<", ">", "</", "/>", " ", "word", "voice", "<voice>", "</prosody>", "<speak>", "<break time=", '"', "`"]
    pieces += ['<voice name="a">', "<sub alias=", "<phoneme>", "<!--", "<![CDATA[", "<say-as", "&lt;", "\n", "<p>"]
    for _ in range(1000):
        text, _ = readable("".join(draw.choices(pieces, k=draw.randint(1, 8))))
        assert is_wordless(text, Lexicon()) or normalize(text)
    document = '<speak>One <break time="soon"/> two.</speak>'
    assert readable(document) == (document, ())
    assert not is_wordless(document, Lexicon())
