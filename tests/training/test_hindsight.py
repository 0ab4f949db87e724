import keras
import numpy as np
import pytest

from nli_zoo.data import EncodedPairs
from nli_zoo.training.hindsight import Hindsight
from tests.helpers import assert_close, small_model


@pytest.mark.parametrize("jit_compile", [False, True])
def test_targets_take_in_each_pair_s_own_faded_answers(sample, jit_compile):
    model = small_model("bow", dropout=0.0, word_dropout=0.0)
    pairs = EncodedPairs.encode(
        sample.train.take(range(11)), model.preprocessor, model.labels
    )
    given, hindsight = pairs.distributions(3), Hindsight(pairs, 3)
    model.compile(keras.optimizers.SGD(0.0), hindsight.loss, jit_compile=jit_compile)
    assert_close(hindsight.lessons(0.5).labels[:, :3], given)

    answers = []
    for bias in ([0.0, 0.0, 0.0], [2.0, 0.0, -1.0]):
        model.weights[-1].assign(bias)
        answers.append(model.probabilities(pairs))
        batches = hindsight.lessons(0.0).dataset(model.batching(8, shuffle=True))
        (loss,) = model.fit(batches, verbose=0).history["loss"]
        assert_close(loss, -np.log(answers[-1][given > 0]).mean())
        hindsight.end_epoch()
    past = (0.6 * answers[0] + answers[1]) / 1.6
    assert_close(hindsight.lessons(0.25).labels[:, :3], 0.75 * given + 0.25 * past)


def test_more_pairs_than_float32_can_number_are_refused():
    with pytest.raises(ValueError, match="at most 16,777,216 pairs"):
        Hindsight(range(2**24 + 1), 3)
