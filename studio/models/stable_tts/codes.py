"""Phoneme-level prosody codes, and the language model that continues them from a prompt."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from studio.nn.blocks import STYLE_SIZE, Attention, conv_stack, fold, norm, rotation
from studio.nn.prosody import token_means
from studio.runtime.onnx.sessions import exported

LOW_BANDS = 20  # up to 540 Hz, as the paper's lowest 15 of 80
CODE_SIZE = 4
HISTORY = 8  # earlier codes that the language model reads


class Quantised(NamedTuple):
    codes: Tensor  # (batch, tokens)
    vectors: Tensor  # (batch, tokens, CODE_SIZE), with a straight-through gradient
    closeness: Tensor  # (batch, tokens, codes): the cosine to each entry of the codebook


class ProsodyEncoder(nn.Module):
    def __init__(self, codes: int, width: int = 128) -> None:
        super().__init__()
        self.stem = nn.Linear(2 * LOW_BANDS, width)
        self.statistics = nn.Linear(2, STYLE_SIZE)
        self.blocks = conv_stack(width, 3, styled=True)
        self.out = nn.Linear(width, CODE_SIZE)
        self.codebook = nn.Parameter(F.normalize(torch.randn(codes, CODE_SIZE), dim=-1))

    def vectors(self, codes: Tensor) -> Tensor:
        return F.embedding(codes, F.normalize(self.codebook, dim=-1))

    def forward(self, mel: Tensor, durations: Tensor, statistics: Tensor) -> Quantised:
        """From a (batch, frames, bands) mel and (batch, tokens) durations.

        The speaker's (batch, 2) statistics come in so that a code can mean "high for this voice".
        """
        frames = self.out(norm(self.blocks(self.stem(fold(mel[..., :LOW_BANDS])), self.statistics(statistics))))
        with torch.autocast(mel.device.type, enabled=False):
            z = F.normalize(token_means(frames.float().repeat_interleave(2, 1), durations), dim=-1, eps=1e-4)
            closeness = z @ F.normalize(self.codebook, dim=-1).T
        codes = closeness.argmax(-1)
        return Quantised(codes, z + (self.vectors(codes) - z).detach(), closeness)


class ProsodyLanguageModel(nn.Module):
    """Stable-TTS Eq. 4. All that does not depend on earlier codes is worked out at once, which leaves a tiny loop."""

    def __init__(self, codes: int, width: int, hidden: int = 256) -> None:
        super().__init__()
        self.codes = codes
        self.prompt_code = nn.Embedding(codes, width)
        self.prompt_blocks = conv_stack(width, 2, dilated=True)
        self.summary = nn.Linear(width, STYLE_SIZE)
        self.attention = Attention(width)
        self.blocks = conv_stack(width, 3, styled=True, dilated=True, dropout=0.1)
        self.context_out = nn.Linear(width, hidden)
        self.out = nn.Linear(hidden, codes)
        self.history = nn.Embedding(HISTORY * (codes + 1), hidden)  # the extra code stands before the first token
        self.history.weight.data *= 0.1

    def read_prompt(self, text: Tensor, codes: Tensor, mask: Tensor) -> Tensor:
        return norm(self.prompt_blocks(text + self.prompt_code(codes), mask=mask))

    @exported
    def context(self, text: Tensor, mask: Tensor, prompt: Tensor, prompt_mask: Tensor) -> Tensor:
        unordered = rotation(torch.zeros(1, 1, device=text.device))  # the prompt is another sentence
        x = self.attention(text, unordered, prompt_mask.mT[:, None], self.attention.remember(prompt, unordered))
        summary = self.summary((prompt * prompt_mask).sum(1) / prompt_mask.sum(1))
        return self.context_out(norm(self.blocks(x, summary, mask)))

    def forward(self, context: Tensor, codes: Tensor) -> Tensor:
        """(batch, tokens, codes) logits from a (batch, tokens, hidden) context and the true codes before each."""
        earlier = F.pad(codes, (HISTORY, -1), value=self.codes).unfold(1, HISTORY, 1)
        slots = torch.arange(HISTORY, device=codes.device) * (self.codes + 1)
        return self.out(F.relu(context + self.history(earlier + slots).sum(2))).float()

    def continue_codes(self, context: Tensor) -> Tensor:
        """The most likely code for one token after another. In NumPy, whose calls cost a tenth of torch's."""
        history, weight, bias = (x.float().cpu().numpy() for x in (self.history.weight, self.out.weight, self.out.bias))
        slots = np.arange(HISTORY) * (self.codes + 1)
        codes = np.full(HISTORY + context.shape[1], self.codes)
        for at, row in enumerate(context[0].float().cpu().numpy()):
            hidden = np.maximum(row + history[codes[at : at + HISTORY] + slots].sum(0), 0)
            codes[at + HISTORY] = (weight @ hidden + bias).argmax()
        return torch.from_numpy(codes[None, HISTORY:]).to(context.device)
