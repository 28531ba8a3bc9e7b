"""The E3-TTS paper's two measures of speakers: Fréchet speaker distance, and classification by denoising error."""

import numpy as np

from studio.audio import Samples
from studio.evaluation.harness import Harness, percent, steps
from studio.evaluation.inputs import recordings
from studio.evaluation.judges.learned import Sound
from studio.evaluation.reports.scoreboard import Row, Table
from studio.evaluation.suites.prompting import prompts


def frechet_speaker_distance(a: Samples, b: Samples) -> float:
    """Eq. 7, ‖μa - μb‖² + Tr(Ca + Cb - 2 √(Ca Cb)), for two sets of embeddings: (clips, channels).

    With C = XᵀX, the trace of the root is the sum of the singular values of Xa Xbᵀ. That stays exact with fewer
    clips than channels, where the covariances are singular and a matrix root is unstable.
    """
    x, y = ((rows - rows.mean(0)).astype(np.float64) / np.sqrt(max(len(rows) - 1, 1)) for rows in (a, b))
    spread = np.square(x).sum() + np.square(y).sum() - 2 * np.linalg.norm(x @ y.T, "nuc")
    return float(np.square(a.mean(0) - b.mean(0)).sum() + spread)


def measure(harness: Harness) -> list[Table]:
    return [_distances(harness), _classification(harness)]


def _distances(harness: Harness) -> Table:
    speak = harness.studio.speak
    real = harness.judges.embed([clip.recording for speaker in harness.speakers for clip in speaker.judge])
    sentences = [harness.sentences_for(place, default=5) for place in range(len(harness.speakers))]
    sets: dict[str, list[Sound]] = {
        "The same speakers' other recordings": [
            clip.recording for speaker in harness.speakers for clip in speaker.clean
        ],
        "E3-TTS, prompted by those speakers": [
            speak(text, "e3-tts", voice) for place, voice in prompts(harness).items() for text in sentences[place]
        ],
    }
    lines = harness.in_rotation([text for texts in sentences for text in texts], "stable-tts")
    for system in harness.systems:
        if harness.studio.systems[system].built_in:
            sets[f"{harness.title(system)}, built-in voices"] = [speak(text, system, voice) for text, voice in lines]
    rows: list[Row] = [
        {
            "Speech": name,
            "Clips": len(sounds),
            "FSD": round(frechet_speaker_distance(harness.judges.embed(sounds), real), 3),
        }
        for name, sounds in sets.items()
        if sounds
    ]
    note = f"To {len(real)} judge clips, on Resemblyzer's embeddings, so not on the paper's scale. Lower is closer."
    return Table("Fréchet speaker distance", rows, note)


def _classification(harness: Harness) -> Table:
    candidates = [speaker.clean[0] for speaker in harness.speakers]
    queries = harness.sample(
        [(place, clip) for place, speaker in enumerate(harness.speakers) for clip in speaker.judge]
    )
    by_error = []
    for place, query in steps(queries, "Classifying"):
        errors = [harness.studio.speaker_error(query.recording, query.text, c.recording, c.text) for c in candidates]
        by_error.append(int(np.argmin(errors)) == place)
    cosines = (
        harness.judges.embed([clip.recording for _, clip in queries]) @ harness.judges.embed(recordings(candidates)).T
    )
    by_embedding = [int(best) == place for best, (place, _) in zip(cosines.argmax(1), queries, strict=True)]
    rows: list[Row] = [
        {"Method": "E3-TTS's denoising error", "Accuracy %": percent(by_error)},
        {"Method": "Resemblyzer's cosine", "Accuracy %": percent(by_embedding)},
        {"Method": "Chance", "Accuracy %": round(100 / len(candidates), 1)},
    ]
    return Table("Speaker classification", rows, f"{len(queries)} clips, each against one clip of every speaker.")
