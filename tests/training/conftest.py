"""Tiny stand-ins for the pretrained parts, and smaller tables than a long run needs."""

from functools import partial

import pytest
import torch
import transformers

from studio.nn.pretrained import load_processor
from studio.training.descriptions import written
from studio.training.recipes import style_heads, vocoder

SIZES = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
LLAMA_2_CHAT = (
    "{{ '<s>[INST] <<SYS>>\\n' + messages[0]['content'] + '\\n<</SYS>>\\n\\n' + messages[1]['content'] + ' [/INST]' }}"
)


@pytest.fixture
def small_tables(monkeypatch):
    monkeypatch.setattr("studio.training.corpus._POOL", 256)
    monkeypatch.setattr("studio.training.loop._VALIDATION_BATCHES", 1)
    monkeypatch.setattr("studio.training.recipes.style._DESCRIPTIONS_PER_ROW", 50)
    monkeypatch.setattr(style_heads, "written", lambda *names: written(*names)[::40])
    monkeypatch.setattr(style_heads.StyleHeadsRecipe, "others", 12)


@pytest.fixture
def small_vocoders(monkeypatch):
    monkeypatch.setattr("studio.models.wave_trainer_fit.network.WIDTH", 64)
    monkeypatch.setattr("studio.models.wave_trainer_fit.network.PITCH_WIDTH", 64)
    monkeypatch.setattr(vocoder, "_FRAMES", 32)
    monkeypatch.setattr(vocoder, "CriticConfig", partial(vocoder.CriticConfig, resolutions=(256,), periods=(2,)))
    monkeypatch.setattr(vocoder.SSLRecipe, "_READ_ROWS", 1)


@pytest.fixture(scope="session")
def stand_ins(tmp_path_factory):
    """A folder for each of the settings `bert`, `llm` and `ssl`."""
    folders = {setting: tmp_path_factory.mktemp(setting) for setting in ("bert", "llm", "ssl")}
    wordpiece = load_processor("sentence-transformers/all-MiniLM-L6-v2")
    chat = load_processor("HuggingFaceTB/SmolLM2-360M-Instruct")
    chat.chat_template = LLAMA_2_CHAT
    torch.manual_seed(0)
    bert = transformers.BertModel(transformers.BertConfig(vocab_size=len(wordpiece), **SIZES))
    llama = transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=len(chat), **SIZES))
    wavlm = transformers.WavLMModel(transformers.WavLMConfig(conv_dim=[16] * 7, **SIZES))
    for setting, part in [("bert", wordpiece), ("bert", bert), ("llm", chat), ("llm", llama), ("ssl", wavlm)]:
        part.save_pretrained(folders[setting])
    return {setting: str(folder) for setting, folder in folders.items()}
