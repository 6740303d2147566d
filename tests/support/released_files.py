"""Unpacks the stores and tables of earlier versions. tests/fixtures/released describes them."""

import json
import lzma
from pathlib import Path

RELEASED = Path(__file__).parents[1] / "fixtures" / "released"


def unpack_store(name, folder):
    """Unpack a store, such as `version_2/towers`, with any write-ahead log. Return its path."""
    for packed in (RELEASED / "stores").glob(f"{name}.sqlite*.xz"):
        (folder / packed.stem).write_bytes(lzma.decompress(packed.read_bytes()))
    return folder / f"{Path(name).name}.sqlite"


def released_outputs(name):
    """The `analysis` and the `export` that the store's own version made of it."""
    return json.loads(lzma.decompress((RELEASED / "stores" / f"{name}.json.xz").read_bytes()))
