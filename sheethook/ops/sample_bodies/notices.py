"""Samples from the senders of forms, bookings, leads, messages and issues."""

import json
from typing import Any

from sheethook.ops.sample_bodies.occasion import (
    EMAIL,
    FIRST_NAME,
    HOUR,
    LAST_NAME,
    MESSAGE,
    NAME,
    PHONE,
    Occasion,
)

FORM = "A sample form"
MEETING = "A sample meeting"
ISSUE = "A sample issue"
METAS_TEST_LEAD = "444444444444"  # the id that its Test button sends, which the recipe skips


def form(at: Occasion) -> Any:
    return {"name": NAME, "email": EMAIL, "message": f"Message {at.id}"}


def typeform(at: Occasion) -> Any:
    name = {"id": "q1", "type": "short_text"}
    email = {"id": "q2", "type": "email"}
    questions = [name | {"title": "Your name"}, email | {"title": "Your email"}]
    response = {
        "form_id": "sample",
        "token": at.id,
        "landed_at": at.time,
        "submitted_at": at.time,
        "definition": {"id": "sample", "title": FORM, "fields": questions},
        "answers": [
            {"type": "text", "text": NAME, "field": name},
            {"type": "email", "email": EMAIL, "field": email},
        ],
    }
    return {"event_id": at.id, "event_type": "form_response", "form_response": response}


def tally(at: Occasion) -> Any:
    response = {
        "responseId": at.id,
        "submissionId": at.id,
        "formId": "sample",
        "formName": FORM,
        "createdAt": at.time,
        "fields": [
            {"key": "question_1", "label": "Your name", "type": "INPUT_TEXT", "value": NAME},
            {"key": "question_2", "label": "Your email", "type": "INPUT_EMAIL", "value": EMAIL},
        ],
    }
    return {"eventId": at.id, "eventType": "FORM_RESPONSE", "createdAt": at.time, "data": response}


def jotform(at: Occasion) -> Any:
    answers = {"q1_name": {"first": FIRST_NAME, "last": LAST_NAME}, "q2_email": EMAIL}
    return {
        "formID": "1",
        "formTitle": FORM,
        "submissionID": at.id,
        "pretty": f"Name:{NAME}, Email:{EMAIL}",
        "rawRequest": json.dumps(answers),
    }


def webflow(at: Occasion) -> Any:
    submission = {
        "id": at.id,
        "name": FORM,
        "siteId": "sample",
        "formId": "sample",
        "data": {"Name": NAME, "Email": EMAIL},
        "submittedAt": at.time,
    }
    return {"triggerType": "form_submission", "payload": submission}


def calendly(at: Occasion) -> Any:
    uri = f"https://api.calendly.com/scheduled_events/{at.id}"
    meeting = {
        "uri": uri,
        "name": MEETING,
        "status": "active",
        "start_time": at.tomorrow(14),
        "end_time": at.tomorrow(15),
    }
    invitee = {
        "uri": f"{uri}/invitees/{at.number}",
        "name": NAME,
        "email": EMAIL,
        "status": "active",
        "timezone": "Europe/London",
        "rescheduled": False,
        "questions_and_answers": [{"question": "Topic", "answer": MESSAGE, "position": 0}],
        "event": uri,
        "scheduled_event": meeting,
        "created_at": at.time,
        "updated_at": at.time,
    }
    return {"event": "invitee.created", "created_at": at.time, "payload": invitee}


def calcom(at: Occasion) -> Any:
    booking = {
        "uid": at.id,
        "bookingId": at.number,
        "title": MEETING,
        "status": "ACCEPTED",
        "startTime": at.tomorrow(14),
        "endTime": at.tomorrow(15),
        "attendees": [{"name": NAME, "email": EMAIL, "timeZone": "Europe/London"}],
    }
    return {"triggerEvent": "BOOKING_CREATED", "createdAt": at.time, "payload": booking}


def zoom(at: Occasion) -> Any:
    began = Occasion(at.id, at.now - HOUR, at.live)
    meeting = {
        "id": str(at.number),
        "uuid": at.id,
        "topic": MEETING,
        "type": 2,
        "start_time": began.time,
        "end_time": at.time,
        "duration": 60,
    }
    payload = {"account_id": "sample", "object": meeting}
    return {"event": "meeting.ended", "event_ts": at.now * 1000, "payload": payload}


def hubspot(at: Occasion) -> Any:
    event = {
        "eventId": at.number,
        "subscriptionId": 1,
        "portalId": 1,
        "occurredAt": at.now * 1000,
        "subscriptionType": "contact.creation",
        "attemptNumber": 0,
        "objectId": at.number,
        "changeFlag": "NEW",
        "changeSource": "CRM",
    }
    return [event]


def meta(at: Occasion) -> Any:
    lead = {
        "leadgen_id": str(10**15 + at.number) if at.live else METAS_TEST_LEAD,
        "page_id": "1",
        "form_id": "2",
        "ad_id": "3",
        "created_time": at.now,
    }
    entry = {"id": "1", "time": at.now, "changes": [{"field": "leadgen", "value": lead}]}
    return {"object": "page", "entry": [entry]}


def sendgrid(at: Occasion) -> Any:
    event = {
        "email": EMAIL,
        "timestamp": at.now,
        "event": "delivered",
        "sg_event_id": at.id,
        "sg_message_id": f"message{at.number}",
    }
    return [event]


def mailgun(at: Occasion) -> Any:
    event = {
        "id": at.id,
        "timestamp": at.now,
        "event": "delivered",
        "recipient": EMAIL,
        "recipient-domain": "example.com",
        "message": {"headers": {"to": EMAIL, "subject": MESSAGE}},
    }
    return {"event-data": event}


def mailchimp(at: Occasion) -> Any:
    return {
        "type": "subscribe",
        "fired_at": at.time.replace("T", " ").removesuffix("Z"),
        "data[id]": at.id,
        "data[list_id]": "sample",
        "data[email]": EMAIL,
        "data[merges][FNAME]": FIRST_NAME,
        "data[merges][LNAME]": LAST_NAME,
    }


def slack(at: Occasion) -> Any:
    message = {
        "type": "message",
        "channel": "CSAMPLE",
        "channel_type": "channel",
        "user": "USAMPLE",
        "text": MESSAGE,
        "ts": f"{at.now}.000100",
    }
    return {
        "type": "event_callback",
        "team_id": "TSAMPLE",
        "event_id": at.id,
        "event_time": at.now,
        "event": message,
    }


def twilio(at: Occasion) -> Any:
    return {
        "MessageSid": at.id,
        "SmsSid": at.id,
        "SmsStatus": "received",
        "From": PHONE,
        "To": "+15555550101",
        "Body": MESSAGE,
        "NumMedia": 0,
    }


def github(at: Occasion) -> Any:
    user = {"login": "sample-user"}
    issue = {
        "number": at.number,
        "title": ISSUE,
        "state": "open",
        "user": user,
        "created_at": at.time,
        "updated_at": at.time,
    }
    repository = {"name": "sample", "full_name": "example/sample"}
    return {"action": "opened", "issue": issue, "repository": repository, "sender": user}


def gitlab(at: Occasion) -> Any:
    issue = {"iid": at.number, "title": ISSUE, "state": "opened", "action": "open"}
    return {
        "object_kind": "issue",
        "event_type": "issue",
        "user": {"username": "sample-user"},
        "project": {"name": "sample", "path_with_namespace": "example/sample"},
        "object_attributes": issue | {"created_at": at.time, "updated_at": at.time},
    }


BODIES = {
    "form": form,
    "typeform": typeform,
    "tally": tally,
    "jotform": jotform,
    "webflow": webflow,
    "calendly": calendly,
    "calcom": calcom,
    "zoom": zoom,
    "hubspot": hubspot,
    "meta": meta,
    "sendgrid": sendgrid,
    "mailgun": mailgun,
    "mailchimp": mailchimp,
    "slack": slack,
    "twilio": twilio,
    "github": github,
    "gitlab": gitlab,
}
