"""Whether a clone has its speaker's top band, which none of the learned judges hears. It needs full-band clips."""

from itertools import pairwise

import numpy as np

from studio.audio import SAMPLE_RATE
from studio.audio.files import Recording
from studio.audio.quality import bandwidth_hz
from studio.core.errors import StudioError
from studio.engine.cloning import levelled
from studio.evaluation.harness import Harness, mean
from studio.evaluation.inputs import RecordedSpeaker, joined, recordings
from studio.evaluation.judges.acoustics import TOP_BAND_HZ, band_levels_db, top_band_db
from studio.evaluation.reports.scoreboard import Row, Table
from studio.evaluation.suites.cloning import Voices, adapt_voices, clean, speak_sentences, speakers_table

TELEPHONE_RATE = 8000
BANDS_HZ = list(pairwise((100, 250, 500, 1000, 2000, 4000, 6000, 8500, 11000)))


def by_telephone(speaker: RecordedSpeaker) -> list[Recording]:
    return [Recording(clip.at(TELEPHONE_RATE), TELEPHONE_RATE) for clip in clean(speaker)]


def measure(harness: Harness) -> list[Table]:
    for speaker in harness.speakers:
        if bandwidth_hz(joined(clean(speaker)).audio, SAMPLE_RATE) < TOP_BAND_HZ[0]:
            raise StudioError(f"Speaker {speaker.name} has no top band to compare with. Use clips at 24 kHz or more.")
    rows = []
    for name, clips, steps in (("Full-band", clean, None), ("At 8 kHz, zero-shot", by_telephone, 0)):
        voices, _ = adapt_voices(harness, clips, steps=steps)
        rows += [{"Clips": name, **_top_band(harness, voices, system)} for system in harness.paper_systems if voices]
    note = "The level from 8.5 to 11 kHz against that from 4 to 7.5 kHz, less the same in the speaker's judge clips."
    return [speakers_table(harness, "The top band, from the speaker's own", rows, note), _cleaner(harness)]


def _top_band(harness: Harness, voices: Voices, system: str) -> Row:
    harness.record_weights(system)
    gaps = []
    for place, takes in speak_sentences(harness, voices, system).items():
        gaps.append(top_band_db(takes) - top_band_db(recordings(harness.speakers[place].judge)))
    return {
        "System": harness.title(system),
        "Mean dB": mean(gaps, 1),
        "Lowest": round(min(gaps), 1),
        "Highest": round(max(gaps), 1),
    }


def _cleaner(harness: Harness) -> Table:
    changes = []
    for speaker in harness.speakers:
        reports = harness.studio.examine(clean(speaker), [clip.text for clip in speaker.clean])
        heard = [(report.recording, report.cleaned) for report in reports if report.cleaned is not None]
        before = [Recording(levelled(clip)[: len(cleaned)], SAMPLE_RATE) for clip, cleaned in heard if clip]
        after = [Recording(cleaned, SAMPLE_RATE) for _, cleaned in heard]
        changes.append(band_levels_db(after, BANDS_HZ) - band_levels_db(before, BANDS_HZ))
    rows: list[Row] = [
        {"Hz": f"{low} to {high}", "Mean dB": mean(list(band), 1), "Worst speaker": round(float(band.min()), 1)}
        for (low, high), band in zip(BANDS_HZ, np.transpose(changes), strict=True)
    ]
    return Table("What the cleaner takes from clean clips", rows)
