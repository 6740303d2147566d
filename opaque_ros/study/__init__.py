"""User studies, from a protocol file to a report. Each part imports only those above it here.

- `protocol`: the YAML file that describes a study.
- `design`: the protocol resolved into policy tables, a schedule and each participant's steps.
- `store`: the SQLite log of what happened, and the state that is rebuilt from it.
- `pages`: what a participant's screen is sent.
- `session`: running participants at a bench, online or in a rehearsal.
- `analysis`: statistics, reports and exports.
- `piloting`: fitting a model of people to a pilot, and power analysis.
"""
