"""Cloud Tasks, as named calls to the worker."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from google.api_core import exceptions
from google.cloud import tasks_v2

from sheethook.errors import NeedsPerson, TryLater

# The answers that no retry would change.
_REFUSALS = (
    exceptions.PermissionDenied,
    exceptions.NotFound,
    exceptions.FailedPrecondition,
    exceptions.InvalidArgument,
)


@dataclass(frozen=True)
class Queues:
    """The deployment's queues, whose tasks call the worker."""

    client: tasks_v2.CloudTasksClient
    location: str  # projects/P/locations/L
    worker_url: str
    invoker: str  # the account whose token the worker's IAM policy accepts
    # How long a task waits for the worker's answer before it is tried again.
    # https://cloud.google.com/tasks/docs/reference/rest/v2/projects.locations.queues.tasks
    dispatch_seconds: float

    def ensure(
        self, queue: str, name: str, body: Mapping[str, object], at: float | None, timeout: float
    ) -> None:
        """Create a task that is due at the time `at`, or at once, unless its name is taken.

        A name stays taken for up to a day after its task has run.
        https://cloud.google.com/tasks/docs/reference/rest/v2/projects.locations.queues.tasks/create
        """
        # The protobuf message itself is many times quicker to fill in than the client's wrapper.
        request = tasks_v2.CreateTaskRequest.pb()(parent=f"{self.location}/queues/{queue}")
        task = request.task
        task.name = f"{request.parent}/tasks/{name}"
        task.dispatch_deadline.seconds = math.ceil(self.dispatch_seconds)
        if at is not None:
            task.schedule_time.FromDatetime(datetime.fromtimestamp(at, UTC))
        post = task.http_request
        post.url = self.worker_url
        post.http_method = tasks_v2.HttpMethod.POST
        post.headers["Content-Type"] = "application/json"
        post.body = json.dumps(body).encode()
        post.oidc_token.service_account_email = self.invoker
        post.oidc_token.audience = self.worker_url
        wrapped = tasks_v2.CreateTaskRequest.wrap(request)
        try:
            self.client.create_task(wrapped, retry=None, timeout=timeout)
        except exceptions.AlreadyExists:
            return
        except _REFUSALS as error:
            fix = (
                f"Cloud Tasks refuses a task. The queue {queue} must exist, and the caller must be "
                f"able to add tasks to it and to act as {self.invoker}. Run: sheethook doctor"
            )
            raise NeedsPerson("tasks_denied", fix, error.message) from None
        except exceptions.GoogleAPIError as error:
            raise TryLater(f"Cloud Tasks: {type(error).__name__}") from None
