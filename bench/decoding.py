"""`decode` with its permutation test, against scikit-learn's test of the same model: `python bench/decoding.py`.

The model standardises, fits a ridge to each class's indicator, and chooses its penalty by leaving out each training
speaker. There are 720 clips of 12 speakers and 8 classes, and one layer 384 wide. scikit-learn's time is scaled up from
two labellings to our hundred. Set OMP_NUM_THREADS=1: its many small fits are slower on several threads.
"""

import numpy as np
import pandas as pd
from measuring import timed
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, permutation_test_score
from sklearn.preprocessing import StandardScaler

import emotional_resonance as er
from emotional_resonance.stats.probes import PENALTIES

CLIPS, SPEAKERS, CLASSES, WIDTH = 720, 12, 8, 384


class SameModel(ClassifierMixin, BaseEstimator):
    """The first column of its rows is the speaker, which is how the inner search gets to know it."""

    def fit(self, rows: np.ndarray, classes: np.ndarray) -> "SameModel":
        self.classes_, self.scaler_ = np.unique(classes), StandardScaler().fit(rows[:, 1:])
        member = np.eye(CLASSES)[classes]
        penalties = {"alpha": PENALTIES * WIDTH}
        self.search_ = GridSearchCV(Ridge(), penalties, scoring="neg_mean_squared_error", cv=LeaveOneGroupOut())
        self.search_.fit(self.scaler_.transform(rows[:, 1:]), member / member.mean(axis=0), groups=rows[:, 0])
        return self

    def predict(self, rows: np.ndarray) -> np.ndarray:
        return self.search_.predict(self.scaler_.transform(rows[:, 1:])).argmax(axis=1)


def main() -> None:
    draw, classes, speakers = np.random.default_rng(0), np.arange(CLIPS) % CLASSES, np.arange(CLIPS) * SPEAKERS // CLIPS
    states = draw.normal(size=(CLIPS, WIDTH)) + 0.1 * draw.normal(size=(CLASSES, WIDTH))[classes]
    readings = er.Readings.from_arrays({"encoder": states}, pd.DataFrame({"label": classes, "source": speakers}))
    er.decode(readings, permutations=0)  # so that no import is timed
    ours, result = timed(lambda: er.decode(readings, permutations=99))
    seconds, (score, *_) = timed(
        lambda: permutation_test_score(
            SameModel(), np.c_[speakers, states], classes, groups=speakers, cv=LeaveOneGroupOut(), n_permutations=1
        )
    )
    theirs = seconds * 100 / 2
    print(f"accuracy: ours {result.data['layers']['encoder']['accuracy']:.4f}, scikit-learn's {score:.4f}")
    print(f"ours {ours:.2f} s, scikit-learn's {theirs:.0f} s, ratio {theirs / ours:.0f}")


if __name__ == "__main__":
    main()
