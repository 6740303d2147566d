"""The `opaque` command: one small module a subcommand."""
