"""What a released version pickled still opens. The file holds every fifth row of Fisher's iris."""

import pickle

import numpy as np
import pytest
from conftest import ROOT, close
from sklearn.base import clone


@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
def test_what_0_2_0_pickled_loads_and_predicts():
    stored = pickle.loads((ROOT / "tests" / "stored" / "0.2.0.pickle").read_bytes())
    for estimator, scores in stored["estimators"]:
        assert estimator.decision_function(stored["X"]) == close(scores, 1e-9)
        assert estimator.certificate_.verified and not estimator.certificate_.proved
        assert clone(estimator).get_params() == estimator.get_params()
    for solution, value, labels in stored["solutions"]:
        assert solution.value == value and solution.verified and solution.conflict is None
        assert "not proved" in repr(solution.certificate) and "verified" in repr(solution)
        assert labels is None or np.array_equal(solution.answer.predict(stored["X"]), labels)
    assert [(proof.separable, proof.verify()) for proof in stored["proofs"]] == [
        (True, True),
        (False, True),
    ]
