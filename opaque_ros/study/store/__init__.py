"""What has happened in a study: an append-only log of events, and the state rebuilt from it.

- `events` defines what is stored, and `step_catalog` how agendas are written into events.
- `event_log` reads and writes them, on top of `database` and `checkpoints` (SQLite).
- `roster` replays them into `participant`s, with their `responses` and `admission`.
- `ledger` records payments, and `privacy` has study codes and withdrawal.
- `migrations` has all that is needed to read the stores of earlier versions.
"""
