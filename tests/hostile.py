"""A small run in which every name is text that a page might mistake for markup."""

import numpy as np

import emotional_resonance as er

HOSTILE = """</script><img src=x onerror="window.injected=1"> *a* `b` $c$ {{< env HOME >}} %{x} <a href='y'>音 &lt;"""


class Spectrum(er.Listener):
    name = "spectrum"

    def states(self, audio):
        frames = audio[: len(audio) // 64 * 64].reshape(-1, 64)
        return {"enc_0": frames, "encoder": np.abs(np.fft.rfft(frames))}


def hostile_run(folder):
    def render(label, root):
        return er.finish(er.steady_tone(root + 12 * (label == HOSTILE), 0.5), 0.5)

    design = er.Design(HOSTILE, labels=("001", HOSTILE), factors={"root": range(48, 56)}, render=render)
    er.register(design, Spectrum(), out=folder / "run", question=HOSTILE, prediction=HOSTILE)
    return er.hearing_test(er.listen(design, Spectrum(), out=folder / "run"))
