"""Jobs on many machines. Temporal owns timing, overlap, failover and history; a worker only dispatches."""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from temporalio import activity, client, workflow
from temporalio.common import RetryPolicy
from temporalio.envconfig import ClientConfig
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory
from temporalio.service import RPCError, RPCStatusCode
from temporalio.worker import Worker

from superagent.app import App
from superagent.core.console import Note
from superagent.core.environment import Environment
from superagent.core.errors import ConfigError, SuperagentError
from superagent.core.text import cut_middle, one_line
from superagent.daemon.jobs import use_empty_conversation
from superagent.daemon.scheduled import crashed, dispatch_run, ending_of
from superagent.daemon.temporal_cron import calendars
from superagent.schedule.clock import SystemClock
from superagent.schedule.cron_file import Job
from superagent.schedule.job_state import KEPT_ANSWER_CHARACTERS
from superagent.schedule.runs import Due, Run, ScheduleEntry
from superagent.schedule.timing import At, Cron, Every, Timing

PREFIX = "superagent-"
CONNECT_SECONDS = 10
HEARTBEAT_SECONDS = 5


@dataclass(frozen=True)
class Order:
    """What a schedule sends to a worker. The server stores it under these field names."""

    id: str
    task: str
    is_reminder: bool = False
    version: int = 1


@workflow.defn(name="superagent-job", sandboxed=False)
class JobWorkflow:
    @workflow.run
    async def run(self, order: Order) -> str:
        answer: str = await workflow.execute_activity(
            "dispatch",
            args=[order, workflow.get_last_completion_result() or ""],
            start_to_close_timeout=timedelta(days=1),
            heartbeat_timeout=timedelta(seconds=6 * HEARTBEAT_SECONDS),
            retry_policy=RetryPolicy(maximum_attempts=1),  # A run that was cut off may have had effects.
        )
        return answer


async def add_job(address: str, queue: str, job: Job, env: Environment) -> None:
    if job.condition:
        raise ConfigError("--if does not work with --temporal: a worker runs no shell line from a server.")
    is_reminder = isinstance(job.timing, At)
    max_runs = job.max_runs or 0
    if is_reminder:
        max_runs = 1
    order = Order(id=job.id, task=job.task, is_reminder=is_reminder)
    action = client.ScheduleActionStartWorkflow(JobWorkflow.run, order, id=PREFIX + job.id, task_queue=queue)
    state = client.ScheduleState(limited_actions=max_runs > 0, remaining_actions=max_runs)
    schedule = client.Schedule(action=action, spec=_spec(job.timing, env), state=state)
    memo = {"queue": queue, "task": job.task, "label": job.label, "schedule": job.schedule}
    async with _connected(address) as server:
        await server.create_schedule(PREFIX + job.id, schedule, memo=memo)


async def list_jobs(address: str, queue: str) -> list[ScheduleEntry]:
    entries = []
    async with _connected(address) as server:
        async for description in await server.list_schedules():
            memo = await description.memo()
            if memo.get("queue") == queue:
                entries.append(_entry(description, memo))
    return entries


async def cancel_job(address: str, job_id: str) -> None:
    async with _connected(address) as server:
        await server.get_schedule_handle(PREFIX + job_id).delete()


async def serve_queue(app: App, address: str, queue: str) -> None:
    """Run the queue's jobs one at a time, until cancelled."""

    @activity.defn(name="dispatch")
    async def dispatch(order: Order, last_answer: str) -> str:
        heartbeats = asyncio.create_task(_send_heartbeats())
        try:
            return await _dispatch(app, order, last_answer)
        finally:
            heartbeats.cancel()

    async with _connected(address) as server:
        app.console.show(Note(f"cron: serving the queue {queue} of {address} in {app.project.root}"))
        # With no cache, no workflow waits for a worker that has gone.
        async with Worker(
            server,
            task_queue=queue,
            workflows=[JobWorkflow],
            activities=[dispatch],
            max_concurrent_activities=1,
            max_cached_workflows=0,
        ):
            await asyncio.Future()


async def _dispatch(app: App, order: Order, last_answer: str) -> str:
    if order.version > 1:
        raise ApplicationError("This job is in a newer format. Upgrade Superagent on the worker.")
    await use_empty_conversation(app)
    clock = SystemClock()
    now = clock.now()
    due = Due(time=now, id=order.id, kind="job", title=one_line(order.task))
    run = Run(due=due, started=now, task=order.task, last_answer=last_answer, is_reminder=order.is_reminder)
    try:
        outcome = await dispatch_run(app, run, clock)
    except SuperagentError:
        raise  # It is no bug, and Temporal records it as the run's failure.
    except Exception as error:
        outcome = crashed(app, error)
    ending = ending_of(app, outcome)
    text = cut_middle(ending.text, KEPT_ANSWER_CHARACTERS)
    if ending.outcome != "done":
        raise ApplicationError(text, type=ending.outcome, category=ApplicationErrorCategory.BENIGN)
    return text


async def _send_heartbeats() -> None:
    while True:
        activity.heartbeat()
        await asyncio.sleep(HEARTBEAT_SECONDS)


@asynccontextmanager
async def _connected(address: str) -> AsyncIterator[client.Client]:
    try:
        # Temporal's profile file is not read, since its key belongs to the address in that file.
        options = ClientConfig.load_client_connect_config(disable_file=True)
        options["target_host"] = address
        server = await asyncio.wait_for(client.Client.connect(**options), CONNECT_SECONDS)
    except (RuntimeError, ValueError, TimeoutError):
        advice = "Start it, or fix HOST:PORT or the TEMPORAL_* variables."
        raise SuperagentError(f"No Temporal server answers at {address}. {advice}") from None
    try:
        yield server
    except RPCError as error:
        hint = ""
        if error.status == RPCStatusCode.NOT_FOUND:
            hint = " `cron list --temporal` shows the ids."
        raise SuperagentError(f"Temporal at {address} refused: {error.message}.{hint}") from None


def _spec(timing: Timing, env: Environment) -> client.ScheduleSpec:
    match timing:
        case Every(seconds):
            # Temporal counts intervals from the epoch, and ours count from now.
            every = timedelta(seconds=seconds)
            offset = timedelta(seconds=int(SystemClock().now()) % seconds)
            start = datetime.now(UTC) + every / 2
            return client.ScheduleSpec(intervals=[client.ScheduleIntervalSpec(every, offset)], start_at=start)
        case Cron():
            zone = timing.zone or _local_zone_name(env)
            return client.ScheduleSpec(calendars=calendars(timing), time_zone_name=zone)
        case At(moment):
            # One action at the first second from then on, so that a moment which just passed is not lost.
            every_second = client.ScheduleIntervalSpec(timedelta(seconds=1))
            return client.ScheduleSpec(intervals=[every_second], start_at=datetime.fromtimestamp(moment, UTC))


def _local_zone_name(env: Environment) -> str:
    """Return the name of this process's time zone, such as Europe/Berlin, which the server needs."""
    name_or_path = env.get("TZ", "").lstrip(":") or "/etc/localtime"
    if not name_or_path.startswith("/"):
        return name_or_path
    match = re.fullmatch(r".*/zoneinfo[^/]*/(?P<name>.+)", os.path.realpath(name_or_path))
    if match:
        return match["name"]
    return "UTC"


def _entry(description: client.ScheduleListDescription, memo: Mapping[str, Any]) -> ScheduleEntry:
    upcoming = []
    past = []
    if description.info:
        upcoming = [time.timestamp() for time in description.info.next_action_times]
        past = [action.started_at.timestamp() for action in description.info.recent_actions]
    next_run = None
    if description.schedule and description.schedule.state.paused:
        state = "paused"
    elif upcoming:
        state = "active"
        next_run = min(upcoming)
    else:
        state = "finished"
    return ScheduleEntry(
        id=description.id.removeprefix(PREFIX),
        kind="job",
        task=memo["task"],
        label=memo["label"],
        schedule=memo["schedule"],
        state=state,
        next_run=next_run,
        last_run=max(past, default=None),
        last_outcome="",
    )
