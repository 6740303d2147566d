"""The bag's files are checked with `rosbags`, which shares no code with what wrote them."""

import os
import shutil

import pytest
from rosbags.interfaces import QosDurability
from rosbags.rosbag2 import Reader

from opaque_ros.recording.bag_reader import Bag
from opaque_ros.recording.bag_writer import BagTopic, McapBagWriter
from tests.support.recorded_scene import STRING, TYPES, serialized

TOPICS = [BagTopic("/state", STRING, latched=True), BagTopic("/news", STRING)]
SECOND = 10**9


def write(bag, *numbers):
    for number in numbers:
        bag.write("/news", number * SECOND, serialized(STRING, str(number)))


def read(folder):
    with Reader(folder) as reader:
        numbers = [int(TYPES.deserialize_cdr(data, STRING).data) for *_, data in reader.messages()]
        assert reader.message_count == len(numbers)
    return numbers


@pytest.fixture
def bag(tmp_path):
    return McapBagWriter(tmp_path / "bag", TOPICS)


def test_a_bag_is_whole_after_every_flush_and_indexed_once_closed(bag, tmp_path):
    for last in (2, 4):
        write(bag, last - 1, last)
        bag.flush()
        bag.flush()
        assert read(tmp_path / "bag") == list(range(1, last + 1))
    write(bag, 5)
    assert read(tmp_path / "bag") == [1, 2, 3, 4]
    bag.close()
    assert read(tmp_path / "bag") == [1, 2, 3, 4, 5]
    with Reader(tmp_path / "bag" / "bag_0.mcap") as reader:
        assert len(reader.storage.chunks) == 3
        offered = [link.ext.offered_qos_profiles[0].durability for link in reader.connections]
    assert offered == [QosDurability.TRANSIENT_LOCAL, QosDurability.VOLATILE]
    assert (tmp_path / "bag").stat().st_mode & 0o077 == 0


def test_a_disk_that_fills_in_mid_write_leaves_the_bag_as_last_flushed(bag, tmp_path, monkeypatch):
    write(bag, 1, 2)
    bag.flush()
    limit, pwrite = (tmp_path / "bag" / "bag_0.mcap").stat().st_size + 20, os.pwrite
    monkeypatch.setattr(os, "pwrite", lambda file, data, at: pwrite(file, data[: limit - at], at))
    write(bag, 3, 4)
    for step in (bag.flush, bag.close):
        with pytest.raises(OSError, match="No space left"):
            step()
        assert read(tmp_path / "bag") == [1, 2]


def test_a_bag_is_never_written_over_nor_made_again_once_erased(bag, tmp_path):
    with pytest.raises(FileExistsError):
        McapBagWriter(tmp_path / "bag", TOPICS)
    shutil.rmtree(tmp_path / "bag")
    write(bag, 1)
    with pytest.raises(FileNotFoundError):
        bag.close()
    assert not list(tmp_path.iterdir())


def test_a_file_cut_anywhere_gives_the_messages_before_the_cut(bag, tmp_path):
    for number in range(1, 6):
        write(bag, number)
        bag.flush()
    file = tmp_path / "bag" / "bag_0.mcap"
    whole, counts = file.read_bytes(), []
    for length in range(whole.index(serialized(STRING, "2")), len(whole), 23):
        file.write_bytes(whole[:length])
        cut = Bag(tmp_path / "bag")
        numbers = [int(message.parsed().data) for message in cut.messages()]
        assert numbers == list(range(1, len(numbers) + 1))
        assert "cut short" in cut.damage
        counts.append(len(numbers))
    assert (counts == sorted(counts), set(counts)) == (True, {1, 2, 3, 4, 5})
