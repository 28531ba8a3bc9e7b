"""The speech endpoint, through OpenAI's own client."""

import base64
import io
import json
import random
import threading
import time
import wave

import httpx
import numpy as np
import openai
import pytest
import soundfile

from studio.audio.files import Recording, read_audio, to_pcm16
from studio.audio.voice import Voice, VoiceClip
from studio.server.api.chat import is_wordless, readable
from studio.server.api.openai import STOCK_VOICES
from studio.server.jobs.watermark import detect
from studio.server.visitors.access import Caller
from studio.text import Lexicon, normalize

TEXT = "The kettle is on. Has the last train left?"


def speech_of(server, owner=False):
    key = server.app.auth.secret if owner else "anything"
    return openai.OpenAI(base_url=server.url + "v1", api_key=key, max_retries=0).audio.speech


def pcm_of(speech, **options):
    return speech.create(**{"model": "tts-1", "input": TEXT, "voice": "alloy", "response_format": "pcm"} | options)


def test_stock_names_formats_styles_and_speed(serve, studio):
    speech = speech_of(serve(studio))
    alone = studio.speak(TEXT, voice="george")
    assert pcm_of(speech, voice="ballad").content == to_pcm16(alone.audio).tobytes()
    assert set(STOCK_VOICES.values()) <= set(studio.voices)

    short = studio.speak("Hi there.", "gst-bert-tts", "emma", speed=0.5)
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


def test_only_a_visitors_clone_is_marked_and_the_owners_list_is_followed(serve, studio, speech):
    server = serve(studio)
    voice = studio.adapt([speech], [speech.text], steps=0, name="Me")
    app = server.app
    text = "Nobody said these words."
    owner, visitor = (Caller(app.visits.get(name), "", name == "owner") for name in ("owner", "visitor"))
    app.keep_voice(owner, voice), app.keep_voice(visitor, voice)
    app.keep_lexicon(owner, "Nike = words")
    owners = pcm_of(speech_of(server, owner=True), voice="Me", input="Nobody said these Nike.").content
    assert owners == to_pcm16(studio.speak(text, voice=voice).audio).tobytes()
    with pytest.raises(openai.BadRequestError, match="no voice called 'Me'"):
        pcm_of(speech_of(server), voice="Me")
    visitors = pcm_of(speech_of(server), voice="Me", input=text, extra_headers={"Cookie": "tts-studio-visitor=visitor"})
    assert detect(Recording(np.frombuffer(visitors.content, np.int16) / np.float32(32768), 24_000)).marked


@pytest.mark.slow
def test_audio_arrives_before_the_rest_is_made(serve, engine):
    heard = threading.Event()
    speech = speech_of(serve(engine)).with_streaming_response

    def stream(text, *args, **kwargs):
        yield from map(engine.speak, text.split(". "))
        assert heard.wait(30)
        yield engine.speak(text)

    engine.stream = stream
    for kind in ("pcm", "wav", "mp3", "aac", "opus"):
        received = b""
        heard.clear()
        with speech.create(model="tts-1", input=TEXT, voice="nova", response_format=kind) as response:
            for block in response.iter_bytes():
                if len(received := received + block) > 1000:
                    heard.set()
        assert len(received) == 3 * 48_000 if kind == "pcm" else read_audio(io.BytesIO(received)).seconds >= 3


@pytest.mark.slow
def test_events_a_failure_midway_and_a_caller_who_leaves(serve, engine):
    speech = speech_of(server := serve(engine))

    def events():
        lines = pcm_of(speech, stream_format="sse").text.split("\n\n")
        return [json.loads(line.removeprefix("data: ")) for line in lines if line]

    *deltas, done = events()
    assert b"".join(base64.b64decode(delta["audio"]) for delta in deltas) == pcm_of(speech).content
    assert {delta["type"] for delta in deltas} == {"speech.audio.delta"} and done["type"] == "speech.audio.done"

    def failing(text, *args, **kwargs):
        yield engine.speak(text)
        raise MemoryError

    engine.stream = failing
    assert "out of memory" in events()[-1]["error"]["message"]
    with pytest.raises(openai.APIConnectionError):
        pcm_of(speech)

    engine.stream = lambda text, *args, **kwargs: iter(lambda: engine.speak(text), None)  # it never ends
    with speech.with_streaming_response.create(model="tts-1", input=TEXT, voice="nova") as response:
        next(response.iter_bytes())
    deadline = time.monotonic() + 30
    while not server.app.usage.days()[0].outcomes["stopped"]:
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.slow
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
    assert "Invalid JSON" in httpx.post(url, content=b"{").json()["error"]["message"]
    assert "At most 1 MB" in httpx.post(url, content=bytes(1_100_000)).json()["error"]["message"]

    assert pcm_of(owner, input="a" * 4096).content
    with pytest.raises(openai.BadRequestError, match=r"1,000 characters.*Use less. If [^.]*secret as the API key"):
        pcm_of(visitor, input="a" * 1001)
    engine.failure = ValueError("an inner detail")
    with pytest.raises(openai.InternalServerError, match="inside the studio"):
        pcm_of(visitor)
    engine.failure = None
    assert pcm_of(visitor).content
    with pytest.raises(openai.RateLimitError, match="secret as the API key") as refusal:
        pcm_of(visitor)
    assert 0 < int(refusal.value.response.headers["retry-after"]) <= 61
    assert {"tts-1", "e3-tts"} <= {model.id for model in visitor._client.models.list()}


@pytest.mark.slow
def test_a_chat_program_is_offered_voices_and_may_send_scraps(serve, engine):
    server = serve(engine, pages=())
    app = server.app
    voice = Voice("Me", (VoiceClip(engine.speak("Hi.").audio, "Hi."),), weights="today's")
    app.keep_voice(Caller(app.visits.get("owner"), "", owner=True), voice)
    owner = httpx.Client(base_url=server.url + "v1", headers={"Authorization": f"Bearer {app.auth.secret}"})
    voices = {"voices": [{"id": name, "name": name} for name in [*app.systems.voices, "Me"]]}
    assert owner.get("audio/voices").json() == voices

    # Open WebUI sends its key with speech, and none when it asks for the lists.
    base = owner.get("base_url").json()["base_url"]
    assert app.auth.secret not in base
    assert httpx.get(f"{base}/audio/voices").json() == voices
    assert {"id": "e3-tts", "name": "E3-TTS"} in httpx.get(f"{base}/audio/models").json()["models"]
    body = {"model": "tts-1", "voice": "Me", "input": "Hi."}
    body |= dict.fromkeys(["instructions", "speed", "response_format", "stream_format"])
    assert owner.post(f"{base}/audio/speech", json=body).headers["content-type"] == "audio/mpeg"
    assert "secret as the API key" in httpx.post(f"{base}/audio/speech", json=body).json()["error"]["message"]
    for url in (f"{base}/base_url", f"{server.url}v1/models", f"{server.url}own/guess/v1/audio/voices"):
        assert httpx.get(url).status_code == 403
    app.host.settings = app.settings.model_copy(update={"pages": ("api",)})
    assert httpx.get(server.url + "v1/audio/voices").json() == {"voices": voices["voices"][:-1]}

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
