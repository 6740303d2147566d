"""Policy tables: a solved policy that a robot or a study plays by looking moves up.

`table` plays one, `file_format` reads and writes it, and `memory` holds what people remember in a
table that was planned for them.
"""
