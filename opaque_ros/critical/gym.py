"""States from a Gymnasium environment, and pictures of them.

Nothing here imports Gymnasium itself.
"""

import copy
import hashlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, SupportsFloat

import numpy as np
from numpy.typing import NDArray

from opaque_ros.critical.pictures import ACTION, Sketch, png_uri
from opaque_ros.errors import InputError


class Env(Protocol):
    """The part of `gymnasium.Env` that is used.

    An episode must follow from its seed and its actions alone.
    """

    def reset(self, *, seed: int) -> tuple[Any, Any]: ...

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Any]: ...

    def render(self) -> Any: ...


@dataclass(frozen=True, eq=False)
class Visit:
    """A state that a policy met, `step` actions into the episode of a `seed`, and what its action
    there earned.
    """

    observation: Any
    seed: int
    step: int
    reward: float
    episode_actions: list[Any] = field(repr=False)


def roll_out(
    env: Env, act: Callable[[Any], Any], seeds: Iterable[int], most_steps: int = 1000
) -> list[list[Visit]]:
    """An episode for each seed, in which `act` turns each observation into an action.

    Nothing is rendered.

    Raises:
        InputError: for a vectorised environment.
    """
    if hasattr(env, "num_envs"):
        raise InputError(
            f"{type(env).__name__} is vectorised; roll out in a plain environment from "
            "gymnasium.make, and give a VecNormalize to SacPolicy as its statistics"
        )
    episodes = []
    for seed in seeds:
        observation, _ = env.reset(seed=seed)
        visits: list[Visit] = []
        actions: list[Any] = []
        for step in range(most_steps):
            # Some environments write each observation over the last.
            seen = copy.deepcopy(observation)
            actions.append(act(seen))
            observation, reward, terminated, truncated, _ = env.step(actions[-1])
            visits.append(Visit(seen, seed, step, float(reward), actions))
            if terminated or truncated:
                break
        episodes.append(visits)
    return episodes


def revisit(env: Env, visit: Visit) -> None:
    """Put the environment back in a state, by replaying its episode.

    Raises:
        InputError: if the replay ends elsewhere.
    """
    observation, _ = env.reset(seed=visit.seed)
    for action in visit.episode_actions[: visit.step]:
        observation = env.step(action)[0]
    if _fingerprint(observation) != _fingerprint(visit.observation):
        raise InputError(
            f"replaying the episode of seed {visit.seed} led to another state at step {visit.step};"
            " the environment must be set up as in the rollout, and take all its randomness from "
            "reset(seed=...)"
        )


class GymArtist:
    """The `Artist` for visits, from an environment made with `render_mode="rgb_array"`.

    Override `caption` to describe the state in the task's own words, `explain` to say what a frame
    shows, and `mark` to draw the action.
    """

    def __init__(self, env: Env) -> None:
        self.env = env
        self._last: tuple[Visit, NDArray[np.uint8]] | None = None

    def key(self, state: Visit) -> str:
        return _fingerprint(state.observation)

    def caption(self, state: Visit) -> str:
        return f"Step {state.step} of episode {state.seed}."

    def explain(self, sketch: Sketch) -> None:
        """Fill in the legend, with `Sketch.explain`. Only you know what the environment draws."""

    def mark(self, sketch: Sketch, state: Visit, action: str) -> None:
        """Draw the action over the frame. By default, its name."""
        sketch.banner(action)
        sketch.explain("the policy's action", ACTION)

    def draw(self, state: Visit, action: str | None) -> str:
        frame = self._frame(state)
        sketch = Sketch(frame.shape[1], frame.shape[0])
        sketch.shape("image", href=png_uri(frame), width=sketch.width, height=sketch.height)
        self.explain(sketch)
        if action is not None:
            self.mark(sketch, state, action)
        elif not sketch.has_legend:
            return png_uri(frame)
        return sketch.uri()

    def _frame(self, visit: Visit) -> NDArray[np.uint8]:
        if self._last is None or self._last[0] is not visit:
            revisit(self.env, visit)
            frame = self.env.render()
            if not isinstance(frame, np.ndarray):
                raise InputError(
                    'the environment drew no picture; make it with render_mode="rgb_array"'
                )
            self._last = visit, frame
        return self._last[1]


def _fingerprint(observation: Any) -> str:
    parts = (
        [observation[key] for key in sorted(observation)]
        if isinstance(observation, Mapping)
        else [observation]
    )
    return hashlib.sha256(b"".join(np.asarray(part).tobytes() for part in parts)).hexdigest()[:20]
