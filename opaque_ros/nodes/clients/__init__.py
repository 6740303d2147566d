"""What commands and the operator's console use to drive or check a running rig.

`rig_client` is the connection. Over it, `episodes` plays a game, `visitor_host`
runs a demo, `sampling` and `preflight` examine a lab's drivers, and `dry_run` moves fake hardware.
`console` is the exception: it runs inside the trial node.
"""
