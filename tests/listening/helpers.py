"""Clips whose condition can be told by ear, and listeners who tell it that way and no other."""

import io
import zipfile

import numpy as np
import soundfile
import yaml

from studio.audio.voice import Voice, VoiceClip
from studio.listening.analysis.results import read_results
from studio.listening.build.plan import plan_study
from studio.listening.design.study_file import read_study_file

MARKUP = "<img src=x onerror=\"document.title='run'\">${1+1}{{a}}"
STUDY = {"kind": "mos", "conditions": [{"name": "one", "folder": "quokka"}, {"name": "two", "folder": "walrus"}]}
# Names that nothing else in a page or header could contain: pitch in Hz, sample rate, seconds.
CONDITIONS = {"quokka": (300, 48_000, 0.3), "walrus": (500, 24_000, 0.4), "gibbon": (700, 16_000, 0.2)}
QUALITY = {"quokka": 1.0, "walrus": 0.75, "anchor70": 0.5, "gibbon": 0.25, "anchor35": 0.0, "degraded": 0.0}
# The means that follow from those qualities in each kind of test.
MEANS = {
    "mos": {"quokka": 5, "walrus": 4, "gibbon": 2},
    "similarity": {"walrus": 4, "gibbon": 2},
    "ab": {"quokka": 1, "walrus": 0, "gibbon": -1},
    "cmos": {"quokka": 2, "walrus": 0.5, "gibbon": -2.5},
    "mushra": {"reference": 100, "walrus": 75, "anchor70": 50, "gibbon": 25, "anchor35": 0},
    "sliders": {"quokka": 100, "walrus": 75, "gibbon": 25},
}
PROMPTS = {name: 1100 + 100 * n for n, name in enumerate(["level", "lowest", "highest"])}
PROMPTS |= {f"answer-{n}": 2000 + 100 * n for n in range(1, 6)}


def tone(pitch, rate=24_000, seconds=0.3, amplitude=0.2):
    time = np.arange(round(rate * seconds)) / rate
    overtones = sum(0.2 * np.sin(2 * np.pi * hertz * time) for hertz in (5000, 10_000) if hertz < rate / 2)
    return (amplitude * (np.sin(2 * np.pi * pitch * time) + overtones)).astype(np.float32)


def write_folders(root, items=("aardvark", "bandicoot")):
    for number, (name, shape) in enumerate(CONDITIONS.items()):
        (root / name).mkdir(parents=True)
        for item in items:
            soundfile.write(root / name / f"{item}.wav", tone(*shape, 0.5 / 4**number), shape[1])
    return root


def zipped(folder, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(folder.rglob("*")):
            archive.write(file, file.relative_to(folder.parent))
    return path


def recognise(wav):
    """The name of the condition or prompt, or for the headphone check the beeps in each ear."""
    audio, rate = soundfile.read(io.BytesIO(wav))
    if audio.ndim == 2:
        loud = np.abs(audio[: len(audio) // 480 * 480]).reshape(-1, 480, 2).max(axis=1) > 0.02
        return (loud[1:] & ~loud[:-1]).sum(axis=0).tolist()
    power = np.abs(np.fft.rfft(audio, rate)) ** 2

    def share(hertz):
        return power[hertz - 30 : hertz + 30].sum() / power.sum()

    pitches = PROMPTS | {name: shape[0] for name, shape in CONDITIONS.items()}
    name = max(pitches, key=lambda each: share(pitches[each]))
    if share(pitches[name]) < 0.7:
        return "degraded"
    if name == "quokka" and share(10_000) < 0.01:
        return "anchor35" if share(5000) < 0.01 else "anchor70"
    return name


def honest_scores(view, wavs):
    heard = [recognise(wav) for wav in wavs]
    if view["page"] != "trial":
        return heard[0] if view["page"] == "headphones" else []
    if view["reference"]:
        del heard[0]
    if view["layout"] == "sliders":
        return [round(100 * (QUALITY | {"lowest": 0, "highest": 1})[name]) for name in heard]
    if heard[-1].startswith("answer-"):
        return [view["lowest"] + int(heard[-1][-1]) - 1]
    if view["layout"] == "single":
        return [round(1 + 4 * QUALITY[heard[0]])]
    return [int(np.clip(4 * (QUALITY[heard[1]] - QUALITY[heard[0]]), view["lowest"], -view["lowest"]))]


def wrong(page):
    """Spoils every answer to one kind of page."""

    def change(view, answer):
        if view["page"] == page:
            answer["scores"] = [2, 2] if page == "headphones" else [answer["scores"][0] % 5 + 1]

    return change


class Clock:
    """Stands in for the `time` module, so that nobody has to sit through the clips."""

    def __init__(self):
        self.now = 4e9

    def time(self):
        return self.now

    def time_ns(self):
        return int(self.now * 1e9)


class Listener:
    """Takes a study over HTTP, as the listener's page does."""

    def __init__(self, client, clock, study, key, **headers):
        self.client = client
        self.clock = clock
        self.url = study.link("")
        self.headers = {"x-listener": key, **headers}

    def get(self, path="page"):
        return self.client.get(self.url + path, headers=self.headers)

    def send(self, answer):
        return self.client.post(self.url + "answer", json=answer, headers=self.headers)

    def listen(self, seconds=10):
        """The current page, and an honest answer to it."""
        view = self.get().json()
        sounds = [self.get(f"audio/{view['number']}/{n}") for n in range(view["sounds"])]
        self.clock.now += seconds
        texts = [(each["choices"] or ["typed"])[0] for each in view.get("questions", [])]
        return view, {
            "number": view["number"],
            "scores": honest_scores(view, [sound.content for sound in sounds]),
            "texts": [""] if view["page"] == "comment" else texts,
            "receipts": [sound.headers["x-receipt"] for sound in sounds],
        }

    def go(self, until="done", change=lambda view, answer: None):
        while True:
            view, answer = self.listen()
            if view["page"] in (until, "done", "failed"):
                return view
            change(view, answer)
            response = self.send(answer)
            assert response.status_code == 200, response.text


def save_voice(path):
    return Voice("Me", (VoiceClip(tone(300, seconds=0.1), "Hi."),)).save(path)


def write(path, content):
    path.write_text(content if isinstance(content, str) else yaml.safe_dump(content), encoding="utf-8")
    return path


def plan_file(path, scratch, trusted=False):
    file = read_study_file(path, scratch, trusted=trusted)
    return plan_study(file.design, file.sources)


def means(study):
    return {name: summary.mean for name, summary in read_results(study).analysis.systems.items()}
