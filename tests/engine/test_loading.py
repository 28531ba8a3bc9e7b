"""Loading one model changes nothing for another."""

import json
import subprocess
import sys

import pytest
import torch
import transformers

from studio.core.errors import StudioError
from studio.nn.pretrained import load_frozen
from tests.engine import cold_start


@pytest.fixture
def llama(tmp_path):
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    transformers.LlamaModel(transformers.LlamaConfig(vocab_size=8, **sizes)).save_pretrained(tmp_path)
    return tmp_path


def test_models_that_load_at_once_in_a_new_process_give_what_they_give_alone(studio, clips):
    (clip, _), (text, _) = clips
    done = subprocess.run([sys.executable, cold_start.__file__, clip], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    alone = {model: studio.speak(cold_start.TEXT, model, style="A slow voice.") for model in studio.models}
    assert found["takes"] == {model: cold_start.digest(take) for model, take in alone.items()}
    assert found["meanwhile"] == [found["takes"]["stable-tts"]]
    assert found["transcript"].endswith(text[-30:])
    assert found["dtypes"] == ["torch.float32"]


def test_a_model_loads_in_bfloat16_as_transformers_would_but_downloads_no_kernels(llama):
    ours = load_frozen(str(llama), dtype=torch.bfloat16)
    theirs = transformers.AutoModel.from_pretrained(llama, dtype=torch.bfloat16)
    torch.testing.assert_close(dict(ours.named_buffers()), dict(theirs.named_buffers()), rtol=0, atol=0)
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), rtol=0, atol=0)
    assert not ours.train().use_kernels


@pytest.mark.parametrize("name", ["model.safetensors", "config.json"])
def test_only_a_damaged_file_is_to_be_deleted(name, llama):
    with pytest.raises(StudioError, match="cannot be loaded") as refusal:
        load_frozen(str(llama), no_such_setting=1)
    assert "Delete" not in str(refusal.value)
    (llama / name).write_bytes((llama / name).read_bytes()[:-9])
    with pytest.raises(StudioError, match=f"damaged {name}. Delete"):
        load_frozen(str(llama))
