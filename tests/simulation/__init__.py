"""The real code under faults, on a virtual clock. docs/internals/testing.md says what is shown."""
