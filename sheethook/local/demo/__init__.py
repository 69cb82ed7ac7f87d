"""The demo: a shop's webhooks go through a local stack while Sheets misbehaves, and are checked."""
