"""The web server and the pages that it serves. Nothing here knows of ROS.

`server` and `tokens` are common to all pages. Each other module holds one site's routes: the score
`display` (whose state is in `screen`), the operator's `console`, an `online` study, a protocol's
`preview`, and the camera's `calibration`. HTML, CSS and JavaScript are in pages/, sorted by who
sees them. They need no build step, and load nothing from the network.
"""
