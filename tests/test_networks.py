"""A user's network is averaged over its time axis and no other, and its probabilities are left as they are."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch
from planted import MOODS, clips, hum
from torch import nn

import emotional_resonance as er


class Step(nn.Module):
    def __init__(self, work, **parts):
        super().__init__()
        self.work, self.parts = work, nn.ModuleDict(parts)

    def forward(self, given):
        return self.work(given, **self.parts)


def framed(audio):
    return torch.tensor(audio).unfold(0, 100, 100)[None]


def packed(frames, lstm):
    return lstm(nn.utils.rnn.pack_padded_sequence(frames, [frames.shape[1]], batch_first=True))


def masked(frames, encoder):
    return encoder(frames, src_key_padding_mask=torch.zeros(frames.shape[:2], dtype=torch.bool))


torch.manual_seed(0)
LAYERS = {  # each with the way from its output to (time, unit)
    "time first": (nn.Linear(100, 7), lambda out: out[0]),
    "spectrogram": (Step(lambda x: torch.fft.rfft(x).abs().transpose(1, 2)), lambda out: out[0].T),
    "LSTM turned back": (
        Step(lambda x, rnn: rnn(x.transpose(0, 1))[0].permute(1, 2, 0), rnn=nn.LSTM(100, 5)),
        lambda out: out[0].T,
    ),
    "picture": (
        Step(lambda x, conv: conv(x.transpose(1, 2)[:, None]), conv=nn.Conv2d(1, 3, (9, 1))),
        lambda out: out[0].mean(1).T,
    ),
    "packed": (Step(packed, lstm=nn.LSTM(100, 5, batch_first=True)), lambda out: out[0].data),
    "masked": (
        Step(masked, encoder=nn.TransformerEncoder(nn.TransformerEncoderLayer(100, 2, 8, batch_first=True), 1)),
        lambda out: out[0],
    ),
}


@pytest.fixture
def swelling():
    return clips([hum(hertz, 1.0) * np.linspace(0.1, 2, 16_000, dtype=np.float32) for hertz in (120, 200)], label=MOODS)


@pytest.mark.filterwarnings("ignore:The PyTorch API of nested")
@pytest.mark.parametrize("kind", LAYERS)
def test_moments_and_deviations_are_those_of_the_frames(kind, swelling):
    layer, to_frames = LAYERS[kind]
    with torch.no_grad():
        frames = to_frames(layer.eval()(framed(swelling.audio("000")))).numpy()
    model = er.from_torch(nn.Sequential(layer), ["0"], framed)
    assert np.allclose(
        er.listen(swelling, model, pool="mean-sd")["0"][0], np.r_[frames.mean(0), frames.std(0)], atol=1e-4
    )
    halves = er.listen(swelling, model, pool=0.5).moments("0")[0]
    assert np.allclose(halves, frames.reshape(2, 80, -1).mean(axis=1), atol=1e-4)


@pytest.mark.parametrize("pool", ["mean-sd", 0.25])
def test_a_layer_with_no_time_has_no_moments_and_no_deviation(pool, swelling):
    model = er.from_torch(nn.Sequential(nn.Linear(100, 7)), ["0"], lambda audio: framed(audio).mean(1))
    assert er.listen(swelling, model)["0"].shape == (2, 7)
    with pytest.raises(er.InputError, match="Layer '0' has one"):
        er.listen(swelling, model, pool=pool)


@pytest.mark.parametrize("kept, has_moments", [(3_000, False), (12_000, False), (20_000, True)])
def test_a_clip_has_moments_unless_it_is_cropped(kept, has_moments, swelling):
    model = er.from_torch(nn.Sequential(layer := nn.Linear(100, 7)), ["0"], lambda audio: framed(audio[:kept]))
    frames = layer(framed(swelling.audio("000")[:kept]))[0].detach().numpy()
    assert np.allclose(er.listen(swelling, model, pool="mean-sd")["0"][0, 7:], frames.std(0), atol=1e-4)
    with nullcontext() if has_moments else pytest.raises(er.InputError, match="no moments"):
        er.listen(swelling, model, pool=0.25)


def test_a_flattened_or_complex_layer_is_not_averaged_away(swelling):
    for layer, words in [(nn.Flatten(), "width_axes"), (Step(torch.fft.rfft), "complex")]:
        with pytest.raises(er.InputError, match=words):
            er.listen(swelling, er.from_torch(nn.Sequential(layer), ["0"], framed))


@pytest.mark.parametrize(
    "ending",
    [lambda x: x, lambda x: x.softmax(-1), lambda x: x.log_softmax(-1), lambda x: torch.sigmoid((x.exp() / 2).logit())],
)
def test_a_classifier_keeps_its_own_probabilities(ending, swelling):
    head = nn.Linear(100, 2)
    head.weight.data.zero_()
    head.bias.data = torch.tensor([0.04, 0.96]).log()
    model = er.from_torch(Step(lambda x, head: ending(head(x).mean(1)), head=head), ["parts.head"], framed, MOODS)
    assert np.exp(er.ask(swelling, model).data["clips"][0]["logprobs"]["tense"]) == pytest.approx(0.96, abs=1e-3)


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_torchscript_is_refused_by_name():
    with pytest.raises(er.InputError, match="TorchScript"):
        er.from_torch(torch.jit.script(nn.Sequential(nn.Linear(100, 2))), ["0"])
