"""A protocol resolved into something that can run, before anyone takes part.

`loading.load_plan` turns a protocol file into a `plan.Plan`. On the way it solves the games
(`policies`), expands the design (`factorial`), validates it (`checks`) and works out what each
policy reveals (`conditions`). `schedule` then counterbalances the conditions over seats, `agenda`
gives each seat its `steps`, and `measures` says what the steps measure.
"""
