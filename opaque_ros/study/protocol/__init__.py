"""A study's protocol file, as dataclasses whose fields are its keys (docs/reference/protocols.md).

`schema` has the top-level keys, and `factors`, `questions` and `scales` have the nested ones.
`reading` loads and validates a file. `words` and `markup` handle the interface text, Markdown and
pictures that participants see.

A store keeps a copy of its protocol, so these fields are also part of the stored format.
"""
