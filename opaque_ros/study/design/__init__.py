"""A protocol resolved into something that can run, before anyone takes part.

`loading.load_plan` turns a protocol file into a `plan.Plan`. On the way it solves the games
(`tables`), expands the design (`factorial`, with the papers' `presets`), validates it (`checks`,
`scripts`) and measures what each policy reveals (`conditions`).

`schedule` then counterbalances the conditions over seats, and `agenda` gives each seat its `steps`.
`trust_forms` has the steps of the trust study, which plays no games.
"""
