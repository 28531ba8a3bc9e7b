"""The E3-TTS paper's two measures of speakers: Fréchet speaker distance, and classification by denoising error."""

from collections.abc import Sequence

import numpy as np

from studio.evaluation.harness import Harness, percent, with_progress
from studio.evaluation.inputs import recordings
from studio.evaluation.judges.learned import Sound
from studio.evaluation.reports.scoreboard import Row, Table
from studio.evaluation.suites.prompting import prompts
from studio.models.e3_tts.speaker_distance import frechet_speaker_distance


def measure(harness: Harness) -> list[Table]:
    return [_distances(harness), _classification(harness)]


def _distances(harness: Harness) -> Table:
    speak = harness.studio.speak
    real = harness.judges.embed([clip.recording for speaker in harness.speakers for clip in speaker.judge])
    sentences = [harness.sentences_for(place, default=5) for place in range(len(harness.speakers))]
    clean = [clip.recording for speaker in harness.speakers for clip in speaker.clean]
    prompted = [speak(text, "e3-tts", voice) for place, voice in prompts(harness).items() for text in sentences[place]]
    sets: dict[str, Sequence[Sound]] = {
        "The same speakers' other recordings": clean,
        "E3-TTS, prompted by those speakers": prompted,
    }
    for system in harness.paper_systems:
        lines = harness.in_rotation([text for texts in sentences for text in texts], system)
        sets[f"{harness.title(system)}, built-in voices"] = [speak(text, system, voice) for text, voice in lines]
        harness.record_weights(system)
    rows: list[Row] = []
    for name, sounds in sets.items():
        if sounds:
            distance = frechet_speaker_distance(harness.judges.embed(sounds), real)
            rows.append({"Speech": name, "Clips": len(sounds), "FSD": round(distance, 3)})
    note = f"To {len(real)} judge clips, on Resemblyzer's embeddings, so not on the paper's scale. Lower is closer."
    return Table("Fréchet speaker distance", rows, note)


def _classification(harness: Harness) -> Table:
    candidates = [speaker.clean[0] for speaker in harness.speakers]
    queries = harness.sample(
        [(place, clip) for place, speaker in enumerate(harness.speakers) for clip in speaker.judge]
    )
    candidate_embeddings = harness.judges.embed(recordings(candidates))
    by_error = []
    by_embedding = []
    for place, query in with_progress(queries, "Classifying"):
        errors = [
            harness.studio.speaker_error(query.recording, query.text, candidate.recording, candidate.text)
            for candidate in candidates
        ]
        by_error.append(int(np.argmin(errors)) == place)
        cosines = candidate_embeddings @ harness.judges.embed([query.recording])[0]
        by_embedding.append(int(cosines.argmax()) == place)
    rows: list[Row] = [
        {"Method": "E3-TTS's denoising error", "Accuracy %": percent(by_error)},
        {"Method": "Resemblyzer's cosine", "Accuracy %": percent(by_embedding)},
        {"Method": "Chance", "Accuracy %": round(100 / len(candidates), 1)},
    ]
    return Table("Speaker classification", rows, f"{len(queries)} clips, each against one clip of every speaker.")
