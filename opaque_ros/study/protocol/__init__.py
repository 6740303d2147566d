"""A study's protocol file, as dataclasses whose fields are its keys (docs/reference/protocols.md).

`schema` has the top-level keys, and `factors`, `questions` and `hypotheses` the nested ones.
`reading` loads and validates a file, and expands its `kind`. `words` and `markup` handle what
participants see, and `names` writes a protocol's names as words.

A store keeps a copy of its protocol, so these fields are also part of the stored format.
"""
