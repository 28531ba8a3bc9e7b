import io
import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import psutil
import pytest
import soundfile

from studio import StudioError, Voice
from studio.audio.level import SPEECH_DB, speech_db
from studio.systems import SystemFailed, endpoint
from studio.systems.functions import _load_pipeline
from studio.systems.results import checked_sound, seconds_allowed

TONE = np.sin(np.arange(16000) * 0.1)
KEY = "sk-0123456789"
FUNCTIONS = """
import json, os, subprocess, sys, threading
import numpy as np

def plain(text):
    print("chatter on standard output")
    if text == "hang":
        threading.Event().wait()
    if text == "crash":
        os._exit(3)
    if text == "exit":
        sys.exit("bye")
    if text == "raise":
        raise ValueError("bad key " + os.environ["MY_API_KEY"])
    return np.sin(np.arange(16000) * 0.1) * {"nan": np.nan, "silent": 0}.get(text, 1), 16000

def parent(text):
    if text.startswith("start"):
        sleep = [sys.executable, "-S", "-c", "import time; time.sleep(60)"]
        child = subprocess.Popen(sleep, start_new_session=text.endswith("apart"))
        with open("child", "w") as file:
            print(child.pid, file=file)
    return plain(text)

async def full(text, style, voice="usual", seed=0, speed=1.0):
    with open("calls", "a") as calls:
        print(json.dumps([text, voice, style, seed, speed]), file=calls)
    return plain(text)
"""


@pytest.fixture
def functions(tmp_path, monkeypatch):
    """Only a call that hangs is held to its entry's timeout, so that a busy machine cannot fail the others."""
    monkeypatch.setattr(
        "studio.systems.functions.seconds_allowed", lambda timeout, text: timeout if text == "hang" else 60
    )
    monkeypatch.setenv("MY_API_KEY", KEY)
    (tmp_path / "mine.py").write_text(FUNCTIONS)
    return tmp_path / "mine.py"


@pytest.mark.parametrize(
    "samples",
    [
        TONE.tolist(),
        TONE[None, None],
        np.stack([TONE, TONE]),
        np.stack([TONE, TONE], 1),
        (TONE * 32767).astype(np.int16),
        (TONE * 127 + 128).round().astype(np.uint8),
    ],
    ids=["list", "batch", "channels first", "channels last", "int16", "uint8"],
)
def test_samples_in_any_usual_form_are_the_same_sound(samples):
    audio, rate = checked_sound((samples, np.float64(16000)))
    assert (audio.dtype, type(rate)) == (np.float32, int)
    np.testing.assert_allclose(audio, TONE, atol=0.01)


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (TONE, "must return"),
        ((16000, TONE), "in that order"),
        ((TONE, 16), "rate must be"),
        ((TONE, float("nan")), "rate must be"),
        ((b"RIFF", 16000), "real numbers"),
        ((None, 16000), "real numbers"),
        ((np.ones((80, 400)), 16000), "not that of a waveform"),
        (([TONE, TONE[1:]], 16000), "different lengths"),
        (([], 16000), "lasts 0 seconds"),
        ((np.append(TONE, np.inf), 16000), "not numbers"),
    ],
)
def test_what_is_not_sound_is_named(result, message):
    with pytest.raises(StudioError, match=message):
        checked_sound(result)


def test_a_timeout_is_for_each_500_characters():
    assert [seconds_allowed(60, "a" * length) for length in (1, 500, 1500)] == [60, 60, 180]


def test_a_function_gets_the_text_as_typed_and_what_its_parameters_name(studio_of, functions):
    studio = studio_of("{name: full, python: 'mine.py:full'}")
    take = studio.speak("It costs $5, друг.", "full", "any-name", "sad", seed=7, speed=2)
    assert (take.inputs, take.notes, take.seed) == (("text", "voice", "style", "speed"), (), 7)
    assert (take.voice, take.sample_rate, take.seconds) == ("any-name", 16000, 1)
    assert speech_db(take.audio) == pytest.approx(SPEECH_DB, abs=0.3)
    cloned = studio.speak("Hi.", "full", Voice("Me", ()))
    assert cloned.inputs == ("text",) and "cannot use a cloned voice" in cloned.notes[0]
    dialogue = '<speak><voice name="emma">One.</voice><break time="2s"/><voice name="puck">Two.</voice></speak>'
    assert studio.speak(dialogue, "full").seconds == pytest.approx(4, abs=0.01)
    studio.speak("Anna: $3.\nBen (sad): Four.", "full", cast={"Anna": "emma", "Ben": "puck"})
    assert [json.loads(line) for line in (functions.parent / "calls").read_text().splitlines()] == [
        ["It costs $5, друг.", "any-name", "sad", 7, 2],
        ["Hi.", "usual", None, 0, 1],
        ["One.", "emma", None, 0, 1],
        ["Two.", "puck", None, 0, 1],
        ["$3.", "emma", None, 0, 1],
        ["Four.", "puck", "sad", 0, 1],
    ]


def test_a_function_that_fails_hangs_or_crashes_costs_only_that_take(studio_of, functions, capfd):
    studio = studio_of("{name: mine, python: 'mine.py:plain', timeout: 0.1}")
    first = studio.speak("Hi.", "mine", "emma", "sad", seed=1, speed=0.5)
    assert (first.inputs, first.voice, len(first.notes), first.seconds) == (("text", "speed"), "", 4, 2)
    assert studio.speak("silent", "mine").notes == ("mine returned silence.",)
    faults = {"raise": r"ValueError: bad key \[hidden\]", "exit": "bye", "nan": "NaN", "crash": "code 3"}
    for text, message in faults.items():
        with pytest.raises(StudioError, match=f"mine failed.*{message}"):
            studio.speak(text, "mine")
    functions.write_text(FUNCTIONS + "# retrained")
    takes = studio.compare("hang", models=["mine", "stable-tts"])
    assert list(takes) == ["stable-tts"] and "no answer in 0.1 seconds" in str(takes.missing["mine"])
    assert studio.speak("Hi.", "mine").weights not in ("", first.weights)
    assert KEY not in capfd.readouterr().err


@pytest.mark.parametrize(
    ("start", "ending"), [("start", "hang"), ("start apart", "hang"), ("start", "crash"), ("start", "studio killed")]
)
def test_a_functions_children_end_with_it(registry_of, functions, start, ending):
    source = registry_of("{name: mine, python: 'mine.py:parent', timeout: 0.1}")["mine"].source
    source.speak(start)
    if ending == "studio killed":
        source._worker._process.stdin.close()
    else:
        with pytest.raises(StudioError, match=r"no answer|code 3"):
            source.speak(ending)
    deadline = time.monotonic() + 20
    with suppress(psutil.NoSuchProcess):
        child = psutil.Process(int((functions.parent / "child").read_text()))
        while child.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.01)


def test_a_file_that_cannot_be_loaded_says_why_on_its_own_card(studio_of, functions):
    functions.write_text("import no_such_package")
    studio = studio_of("{name: mine, python: 'mine.py:plain'}")
    assert (studio.systems["mine"].takes, studio.systems["mine"].weights()) == ({"speed"}, "")
    with pytest.raises(StudioError, match="no_such_package"):
        studio.speak("Hi.", "mine")


@pytest.fixture
def server(monkeypatch):
    """A stand-in for OpenAI's endpoint, which does what the text says."""
    monkeypatch.setenv("SPEECH", KEY)
    monkeypatch.setattr(endpoint, "_FIRST_WAIT", 0.01)
    seen = []
    over = threading.Event()
    wav = io.BytesIO()
    soundfile.write(wav, TONE, 22050, format="WAV")

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            seen.append((self.path, self.headers["Authorization"], body))
            text = body["input"]
            if text == "stall":
                over.wait()
            if text in ("stall", "drop"):
                return
            if text in http.answers:
                status, answer = http.answers[text]
                self.send_response(status)
                self.end_headers()
                self.wfile.write(answer)
                return
            busy = text == "busy" and len(seen) < 3
            status = 429 if busy else int(text) if text.isdigit() else 200
            self.send_response(status)
            self.send_header("Retry-After", "0")
            self.end_headers()
            while text == "trickle" and not over.wait(0.05):
                self.wfile.write(b"0")
            refusal = json.dumps({"error": {"message": f"No luck with {KEY}."}}).encode()
            self.wfile.write(refusal if status != 200 or text == "json" else wav.getvalue())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        http.handle_error = lambda *_: None
        threading.Thread(target=http.serve_forever, args=(0.02,), daemon=True).start()
        http.entry = f"{{name: served, url: 'http://127.0.0.1:{http.server_port}/v1/', key_from: SPEECH, %s}}"
        http.seen = seen
        http.answers = {}  # a status and a body, by the text
        http.wav = wav.getvalue()
        yield http
        over.set()
        http.shutdown()


def test_a_server_is_asked_as_openai_defines_and_again_when_it_is_busy(studio_of, server):
    studio = studio_of(server.entry % "model: kokoro, voice: af_heart")
    studio.warm(["served"])
    take = studio.speak("busy", "served", "emma", "sad", speed=1.5)
    body = {"model": "kokoro", "input": "busy", "voice": "af_heart", "instructions": "sad", "speed": 1.5}
    assert server.seen == [("/v1/audio/speech", f"Bearer {KEY}", body | {"response_format": "wav"})] * 3
    assert (take.sample_rate, take.voice, take.inputs) == (22050, "af_heart", ("text", "style", "speed"))
    kept = repr([take, studio.systems["served"].record()])
    assert KEY not in kept and "127.0.0.1" not in kept

    text = " ".join(f"This is sentence {number}." for number in range(400))
    studio.speak(text, "served")
    sent = [body["input"] for _, _, body in server.seen[3:]]
    assert " ".join(sent) == text and all(len(part) <= 4096 and part.endswith(".") for part in sent)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("500", r"answered 500. No luck with \[hidden\]"),
        ("401", "refused the key"),
        ("429", "rate limit"),
        ("302", "answered 302"),
        ("json", "not audio"),
        ("drop", "broke off"),
        ("stall", "no answer"),
        ("trickle", "no answer"),
    ],
)
def test_a_failing_server_is_explained_without_its_key_or_address(studio_of, server, text, message):
    studio = studio_of(server.entry % f"timeout: {0.4 if message == 'no answer' else 60}")
    with pytest.raises(SystemFailed, match=message) as caught:
        studio.speak(text, "served")
    assert KEY not in str(caught.value) and "127.0.0.1" not in str(caught.value)


def test_a_servers_own_message_is_passed_on_whatever_its_form(registry_of, server):
    source = registry_of(server.entry % "timeout: 60")["served"].source
    for status, answer, ending in [
        (400, '{"error": "No such voice."}', "400. No such voice."),
        (400, '{"message": "No such voice.", "error": true}', "400. No such voice."),
        (400, '{"detail": {"error": "validation", "message": "No such voice."}}', "400. No such voice."),
        (422, '{"detail": [{"loc": ["body", "voice"], "msg": "Field required"}]}', "422. voice: Field required"),
        (500, '{"reason": "声がない"}', '500. {"reason": "声がない"}'),
        (500, "Out of memory at http://127.0.0.1/v1", "500. Out of memory at [hidden]"),
        (502, "<html><h1>Bad Gateway</h1></html>", "502. Bad Gateway"),
        (429, '{"error": {"message": "Your quota is spent."}}', "(429). Your quota is spent."),
        (401, '{"error": {"message": "Wrong key: sk-01***6789"}}', "Wrong key: [hidden]"),
        (200, '{"error": "Still loading."}', "It says: Still loading."),
        (404, "", "404. Check its `url`, `model` and `voice`."),
    ]:
        server.answers["Hi."] = (status, answer.encode())
        with pytest.raises(StudioError) as caught:
            source.speak("Hi.", voice="alloy", style=None, speed=1)
        assert str(caught.value).endswith(ending)


def test_a_servers_audio_is_taken_whole_or_not_at_all(registry_of, server):
    source = registry_of(server.entry % "timeout: 60")["served"].source
    server.answers = {"three": (200, server.wav * 3), "half": (200, server.wav[: -len(TONE)])}
    audio, _ = source.speak("three", voice="alloy", style=None, speed=1)
    np.testing.assert_allclose(audio, np.tile(TONE, 3), atol=1e-4)
    with pytest.raises(StudioError, match="was cut: it holds 50%"):
        source.speak("half", voice="alloy", style=None, speed=1)


def test_a_comparison_can_be_stopped_while_a_server_stalls(studio_of, server):
    def stop(_):
        if server.seen:
            raise StudioError("Stopped.")

    with pytest.raises(StudioError, match=r"^Stopped"):
        studio_of(server.entry % "timeout: 600").compare("stall", models=["served", "e3-tts"], progress=stop)


@pytest.fixture
def tiny_vits(tmp_path):
    from transformers import VitsConfig, VitsModel, VitsTokenizer

    (tmp_path / "vocab.json").write_text(json.dumps({c: i for i, c in enumerate("_ abcdefghijklmnopqrstuvwxyz")}))
    VitsTokenizer(tmp_path / "vocab.json", "_", "_", phonemize=False).save_pretrained(tmp_path / "tiny")
    widths = {"hidden_size": 8, "ffn_dim": 8, "flow_size": 4, "spectrogram_bins": 4, "upsample_initial_channel": 32}
    config = VitsConfig(vocab_size=28, num_hidden_layers=1, initializer_range=0.3, **widths)
    VitsModel(config).save_pretrained(tmp_path / "tiny")
    return tmp_path / "tiny"


def test_a_transformers_pipeline_speaks_and_follows_the_seed(studio_of, tiny_vits):
    studio = studio_of("{name: tiny, pipeline: tiny}")
    first, same, other = (studio.speak("Hello there.", "tiny", seed=seed) for seed in (1, 1, 2))
    assert (first.sample_rate, len(first.weights), first.notes) == (16000, 64, ())
    assert np.array_equal(first.audio, same.audio) and not np.array_equal(first.audio, other.audio)


def test_a_pipeline_downloads_no_kernels(tiny_vits, monkeypatch):
    from transformers import VitsModel

    asked = []
    monkeypatch.setenv("USE_HUB_KERNELS", "YES")
    monkeypatch.setattr(VitsModel, "set_use_kernels", lambda model, wanted, *_: asked.append(wanted))
    _load_pipeline(str(tiny_vits))
    VitsModel.from_pretrained(tiny_vits)  # as a pipeline loads a vocoder of its own
    assert asked == [False, False]


def test_kokoro_and_piper_speak_by_name(studio_of, tmp_path):
    """Kokoro's voice is made up: the published ones are not on every mirror of the hub."""
    (tmp_path / "voices").mkdir()
    np.random.default_rng(0).normal(0, 0.05, (510, 256)).astype(np.float32).tofile(tmp_path / "voices" / "bf_emma.bin")
    studio = studio_of("{name: kokoro, system: kokoro, voice_folder: voices}", "{name: piper, system: piper}")
    kokoro, piper = studio.compare("No. 2", "emma", models=["kokoro", "piper"]).values()
    assert (kokoro.voice, kokoro.inputs, kokoro.spoken.lower()) == ("emma", ("text", "voice"), "number two.")
    assert (piper.sample_rate, piper.inputs) == (22050, ("text",)) and "takes no voice" in piper.notes[0]
    assert studio.speak("No. 2", "kokoro", "emma", speed=0.5).seconds > 1.3 * kokoro.seconds
    assert len({kokoro.weights, piper.weights, ""}) == 3 and min(kokoro.seconds, piper.seconds) > 0.3
