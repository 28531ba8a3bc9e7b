"""Run as a program: loads every model at once in threads of a new process, while one take is made over and over."""

import hashlib
import json
import sys
from concurrent.futures import ThreadPoolExecutor, wait

import torch

from studio import Studio

TEXT = "Good morning."


def digest(take):
    return hashlib.sha256(take.audio.tobytes()).hexdigest()


if __name__ == "__main__":
    studio = Studio("cpu")
    dtypes = set()
    set_default_dtype = torch.set_default_dtype
    torch.set_default_dtype = lambda dtype: dtypes.add(str(dtype)) or set_default_dtype(dtype)
    with ThreadPoolExecutor(5) as pool:
        takes = {model: pool.submit(studio.speak, TEXT, model, style="A slow voice.") for model in studio.models}
        transcript = pool.submit(studio.transcribe, sys.argv[1])
        meanwhile = {digest(studio.speak(TEXT))}
        while wait([transcript, *takes.values()], timeout=0.5).not_done:
            meanwhile.add(digest(studio.speak(TEXT)))
    found = {
        "takes": {model: digest(take.result()) for model, take in takes.items()},
        "transcript": transcript.result(),
        "meanwhile": sorted(meanwhile),
        "dtypes": sorted(dtypes),
    }
    print(json.dumps(found))
