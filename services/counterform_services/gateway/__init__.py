"""The gateway: the HTTP API and the web page. It decodes no image.

Read `routing.py` first: how a route is declared. `app.py` takes each request through `access.py`,
`timeouts.py` and `request_parser.py` to its handler in `routes/`, and `submitting.py` records the
job. `main.py` runs it all under granian.
"""
