"""Collects states from a Gymnasium environment, and draws them. Gymnasium is not imported."""

import copy
import hashlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, SupportsFloat

import numpy as np
from numpy.typing import NDArray

from opaque_ros.errors import InputError
from opaque_ros.games.drawing.sketch import ACTION_COLOUR, Sketch, png_uri

__all__ = ["GymArtist", "Visit", "revisit", "roll_out"]

_HASH_DIGITS = 20


class GymEnv(Protocol):
    """The part of `gymnasium.Env` used here. An episode must depend only on seed and actions."""

    def reset(self, *, seed: int) -> tuple[Any, Any]: ...

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Any]: ...

    def render(self) -> Any: ...


@dataclass(frozen=True, eq=False)
class Visit:
    """A state that a policy visited, with what is needed to reach it again.

    Attributes:
        observation: What the policy observed.
        seed: The seed of the episode.
        step: The number of actions taken before this state.
        reward: What the policy's action in this state earned.
        episode_actions: All the actions of the episode.
    """

    observation: Any
    seed: int
    step: int
    reward: float
    episode_actions: list[Any] = field(repr=False)


def roll_out(
    env: GymEnv, act: Callable[[Any], Any], seeds: Iterable[int], max_steps: int = 1000
) -> list[list[Visit]]:
    """Run one episode per seed, without rendering, and return each episode's visits.

    Args:
        env: A plain environment, as `gymnasium.make` returns.
        act: The policy, as a function from an observation to an action.
        seeds: Passed to `env.reset`.
        max_steps: An episode is cut off after this many actions.

    Raises:
        InputError: If the environment is vectorised.
    """
    if hasattr(env, "num_envs"):
        raise InputError(
            f"{type(env).__name__} is vectorised; roll out in a plain environment from "
            "gymnasium.make, and give a VecNormalize to SacPolicy as its statistics"
        )
    return [_run_episode(env, act, seed, max_steps) for seed in seeds]


def revisit(env: GymEnv, visit: Visit) -> None:
    """Put the environment back in a visited state, by replaying the episode up to it.

    Raises:
        InputError: If the replay leads to another observation.
    """
    observation, _ = env.reset(seed=visit.seed)
    for action in visit.episode_actions[: visit.step]:
        observation, *_ = env.step(action)
    if _observation_hash(observation) != _observation_hash(visit.observation):
        raise InputError(
            f"replaying the episode of seed {visit.seed} led to another state at step "
            f"{visit.step}; the environment must be set up as in the rollout, and take all its "
            "randomness from reset(seed=...)"
        )


class GymArtist:
    """Draws visits for `brief_black_box`, with an environment made with `render_mode="rgb_array"`.

    Override `caption` to describe a state in the task's terms, `explain` to fill in the legend,
    and `mark` to draw the action.
    """

    def __init__(self, env: GymEnv) -> None:
        self.env = env
        self._last_rendered: tuple[Visit, NDArray[np.uint8]] | None = None

    def key(self, state: Visit) -> str:
        """Return a hash of the observation."""
        return _observation_hash(state.observation)

    def caption(self, state: Visit) -> str:
        """Describe the state. By default, by its step and episode."""
        return f"Step {state.step} of episode {state.seed}."

    def explain(self, sketch: Sketch) -> None:
        """Add what the environment draws to the legend, with `Sketch.explain`."""

    def mark(self, sketch: Sketch, state: Visit, action: str) -> None:
        """Draw the action over the frame. By default, as its name in a banner."""
        sketch.banner(action)
        sketch.explain("the policy's action", ACTION_COLOUR)

    def draw(self, state: Visit, action: str | None) -> str:
        """Return the rendered frame, with the action if given, as a `data:` URI.

        Raises:
            InputError: If the environment renders no image, or the replay leads elsewhere.
        """
        frame = self._render(state)
        height, width = frame.shape[:2]
        sketch = Sketch(width, height)
        sketch.shape("image", href=png_uri(frame), width=width, height=height)
        self.explain(sketch)
        if action is not None:
            self.mark(sketch, state, action)
        elif not sketch.has_legend:
            return png_uri(frame)
        return sketch.uri()

    def _render(self, visit: Visit) -> NDArray[np.uint8]:
        """Each state is drawn twice in a row, with and without its action, but replayed once."""
        if self._last_rendered is None or self._last_rendered[0] is not visit:
            revisit(self.env, visit)
            frame = self.env.render()
            if not isinstance(frame, np.ndarray):
                raise InputError(
                    'the environment drew no picture; make it with render_mode="rgb_array"'
                )
            self._last_rendered = visit, frame
        return self._last_rendered[1]


def _run_episode(env: GymEnv, act: Callable[[Any], Any], seed: int, max_steps: int) -> list[Visit]:
    observation, _ = env.reset(seed=seed)
    visits: list[Visit] = []
    actions: list[Any] = []
    for step in range(max_steps):
        observed = copy.deepcopy(observation)  # Some environments reuse one array.
        actions.append(act(observed))
        observation, reward, terminated, truncated, _ = env.step(actions[-1])
        visits.append(Visit(observed, seed, step, float(reward), actions))
        if terminated or truncated:
            break
    return visits


def _observation_hash(observation: Any) -> str:
    parts = [observation]
    if isinstance(observation, Mapping):
        parts = [observation[key] for key in sorted(observation)]
    content = b"".join(np.asarray(part).tobytes() for part in parts)
    return hashlib.sha256(content).hexdigest()[:_HASH_DIGITS]
