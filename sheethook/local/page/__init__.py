"""The page of `sheethook dev`: the spreadsheets, events, jobs and problems, and payloads to try."""
