"""What is kept in Firestore. No code outside this folder knows a document's path or fields.

Collection     File              A document holds
events         events/           one event, its body and what became of it (search.py finds them)
               fetch_queue.py    the same, while it waits for a fetch (answers.py packs the answers)
messages       messages.py       one event's message, and what became of it
recent         recent.py         the id lately given to a body that has none
sources        refusals.py       the latest requests that a source has refused
tables         tables.py         the settings under which a table's rows were written
keys, drafts   keys.py           what is known of one key, or a job's draft of that
registers      register.py       a table's rollback log, with pages of entries beneath it
positions      positions.py      where a long tab's ids were, with pages of their hashes beneath it
wants          wants.py          hashes of what a table's waiting lookups want
spreadsheets   writer_state.py   the writer's lease, open batch and markers (also known_tabs.py)
  plans        plans.py          beneath that, the plan of the open batch
  journal      journal.py        also beneath it, changes that are being made in several commits
moves          archives.py       a tab's open move to an archive, and how many rows have moved
archived       archives.py       the archive to which one row was moved
emptied        emptied_rows.py   the rows that forget has emptied, and is yet to delete
jobs           checkpoints.py    a job's lease, and the checkpoint of its latest run
set_aside      checkpoints.py    a copy of a damaged checkpoint
problems       problems.py       something that needs a person
outbox         outbox.py         an alert that is yet to be delivered
leases         outbox.py         the lease of whoever is delivering them
reports        reports.py        a page of a run's report, or of forget's erasures (erasures.py)
imports        uploads.py        a table's latest upload
uploads        uploads.py        some lines of an uploaded file
pushed         pushed.py         what a push remembers of its tab, or of one key
tallies        tallies.py        what a running summary has added up from one block
archive_tallies  archive_tallies.py  which of those add up one archive, for one summary
panels         panels.py         what a dashboard shows of one summary
snapshots      snapshots.py      a page of a summary's figures for past periods
tokens         tokens.py         a sign-in's sealed tokens, and the lease on renewing them
job_states     job_states.py     what a custom job remembers between runs
drive_files    drive_files.py    what became of each file of a Drive folder
polls          poll_positions.py how far a poll has come
listings       listings.py       the head of what is known of a list's records
listed         listings.py       a page of that, with an entry for each record
restores       restores.py       that a database from a backup has been made safe to use
checkups       doctor.py         the worker's answer to doctor
schedules      doctor.py         when a schedule last called the worker

documents.py, leases.py, packing.py and chunks.py are the parts that these share. expiry.py and
quotations.py go through several collections, to drop what is old and to erase a customer's text.
"""
