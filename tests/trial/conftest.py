import pytest

from tests.support.played_trial import PlayedTrial


@pytest.fixture
def trial(tables):
    """The capable robot under the opaque policy, which stacks red in every round."""
    return PlayedTrial(tables["opaque"])
