"""A protocol resolved into something that can run, before anyone takes part.

`loading.load_plan` turns a protocol file into a `plan.Plan`. On the way it solves the games
(`tables`), expands the design (`factorial`), validates it (`checks`, `scripts`,
`hypothesis_checks`) and works out what each policy reveals (`conditions`).

`schedule` then counterbalances the conditions over seats, and `agenda` gives each seat its `steps`.
`trust_forms` has the steps of a study of briefings, and `measures` says what the steps measure.
"""
