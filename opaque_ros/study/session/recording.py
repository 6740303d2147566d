"""Decides what a bench session may record, and into which bag."""

import re
import time
from dataclasses import dataclass
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.study.session.bench import BenchSession
from opaque_ros.study.store.events import RecordingBegan
from opaque_ros.study.store.participant import Status
from opaque_ros.study.store.privacy import study_code


@dataclass(frozen=True)
class RecordingRequest:
    """What the recorder is to write now. Without a `bag`, it writes nothing.

    Attributes:
        bag: the absolute path of a new bag.
        store: the store, whose trial events of `participant` go into the bag.
        calibration: the camera's file if its frames are to be kept, and otherwise "".
    """

    bag: str = ""
    store: str = ""
    participant: str = ""
    calibration: str = ""


class RecordingPolicy:
    """A demo has one bag. In a study each participant has one, from their consent to their end.

    Args:
        folder: holds the bags.
        calibration: the camera's file, or "" if there is no camera.

    Raises:
        InputError: if the folder cannot be made.
    """

    def __init__(self, session: BenchSession, store: Path, folder: Path, calibration: str) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{folder}: cannot hold recordings: {error.strerror}") from error
        self._session = session
        self._store, self._folder = store.resolve(), folder.resolve()
        self._calibration = calibration and str(Path(calibration).resolve())
        self._request = RecordingRequest()

    def request(self) -> RecordingRequest:
        """What is due now. A participant's bag is in the store before anything is written to it.

        Raises:
            StoreError: if that cannot be stored.
        """
        participant = self._session.participant
        if not self._session.has_plan:
            if not self._request.bag:
                self._request = self._new_request("demo", "", keep_frames=True)
        # Consent is everyone's first step, and whoever declines it is no longer active.
        elif not (participant and participant.results and participant.status is Status.ACTIVE):
            self._request = RecordingRequest()
        elif self._request.participant != participant.id:
            study = self._session.study
            keep_frames = study.roster.plan.protocol.keep_frames
            request = self._new_request(study_code(participant), participant.id, keep_frames)
            study.record(participant.id, RecordingBegan.at(Path(request.bag), self._store))
            self._request = request
        return self._request

    def _new_request(self, name: str, participant: str, keep_frames: bool) -> RecordingRequest:
        file_name = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)
        bag = self._folder / f"{file_name}-{time.strftime('%Y%m%d-%H%M%S')}"
        calibration = self._calibration if keep_frames else ""
        return RecordingRequest(str(bag), str(self._store), participant, calibration)
