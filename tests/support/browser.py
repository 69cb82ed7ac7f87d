"""How the tests start Chromium, and text that a page must not run."""

OTHER_NAME = "other.test"  # which the browser takes for this computer

# So that the browser calls no host of its own accord.
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    f"--host-resolver-rules=MAP {OTHER_NAME} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


MARKUP = '"><img src=x onerror="document.title=1"><b>hi</b>'
