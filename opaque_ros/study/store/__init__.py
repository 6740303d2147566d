"""What has happened in a study: an append-only log of events, and the state rebuilt from it.

- `events` defines what is stored. `event_log` reads and writes them, in an SQLite `database`.
- `roster` replays them into each `participant`, with their `admission` to a seat and a browser.
- `payments` lists what is owed, and `privacy` has study codes and withdrawal.
- `migrations` has all that is needed to read the stores of earlier versions.
"""
