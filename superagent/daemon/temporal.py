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
from superagent.core.errors import ConfigError, SuperagentError
from superagent.core.text import cut_middle, one_line
from superagent.daemon.jobs import start_afresh
from superagent.daemon.scheduled import dispatch_run, ending_of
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
    """What a schedule sends to a worker."""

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


async def add_job(address: str, queue: str, job: Job) -> None:
    if job.condition:
        raise ConfigError("--if does not work with --temporal: a worker runs no shell line from a server.")
    is_reminder = isinstance(job.timing, At)
    order, limit = Order(job.id, job.task, is_reminder), 1 if is_reminder else job.max_runs or 0
    schedule = client.Schedule(
        client.ScheduleActionStartWorkflow(JobWorkflow.run, order, id=PREFIX + job.id, task_queue=queue),
        _spec(job.timing),
        state=client.ScheduleState(limited_actions=bool(limit), remaining_actions=limit),
    )
    memo = {"queue": queue, "task": job.task, "label": job.label, "schedule": job.schedule}
    async with _connected(address) as server:
        await server.create_schedule(PREFIX + job.id, schedule, memo=memo)


async def list_jobs(address: str, queue: str) -> list[ScheduleEntry]:
    async with _connected(address) as server:
        listed = [(found, await found.memo()) async for found in await server.list_schedules()]
    return [_entry(found, memo) for found, memo in listed if memo.get("queue") == queue]


async def cancel_job(address: str, job_id: str) -> None:
    async with _connected(address) as server:
        await server.get_schedule_handle(PREFIX + job_id).delete()


async def serve_queue(app: App, address: str, queue: str) -> None:
    @activity.defn(name="dispatch")
    async def dispatch(order: Order, last_answer: str) -> str:
        heart = asyncio.create_task(_beat())
        try:
            return await _dispatch(app, order, last_answer)
        finally:
            heart.cancel()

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
    await start_afresh(app)
    clock = SystemClock()
    due = Due(clock.now(), order.id, "job", one_line(order.task))
    run = Run(due, due.time, order.task, last_answer=last_answer, is_reminder=order.is_reminder)
    ending = ending_of(app, await dispatch_run(app, run, clock))
    text = cut_middle(ending.text, KEPT_ANSWER_CHARACTERS)
    if ending.outcome != "done":
        raise ApplicationError(text, type=ending.outcome, category=ApplicationErrorCategory.BENIGN)
    return text


async def _beat() -> None:
    while True:
        activity.heartbeat()
        await asyncio.sleep(HEARTBEAT_SECONDS)


@asynccontextmanager
async def _connected(address: str) -> AsyncIterator[client.Client]:
    try:
        # Not its profile file: the key in that belongs to the address beside it.
        options = ClientConfig.load_client_connect_config(disable_file=True)
        options["target_host"] = address
        server = await asyncio.wait_for(client.Client.connect(**options), CONNECT_SECONDS)
    except (RuntimeError, ValueError, TimeoutError):
        advice = "Start it, or fix HOST:PORT or the TEMPORAL_* variables."
        raise SuperagentError(f"No Temporal server answers at {address}. {advice}") from None
    try:
        yield server
    except RPCError as error:
        hint = " `cron list --temporal` shows the ids." if error.status == RPCStatusCode.NOT_FOUND else ""
        raise SuperagentError(f"Temporal at {address} refused: {error.message}.{hint}") from None


def _spec(timing: Timing) -> client.ScheduleSpec:
    match timing:
        case Every(seconds):
            # Temporal counts intervals from the epoch, and ours count from now.
            every, offset = timedelta(seconds=seconds), timedelta(seconds=int(SystemClock().now()) % seconds)
            start = datetime.now(UTC) + every / 2
            return client.ScheduleSpec(intervals=[client.ScheduleIntervalSpec(every, offset)], start_at=start)
        case Cron():
            return client.ScheduleSpec(
                cron_expressions=[timing.fields], time_zone_name=timing.zone or _zone()
            )
        case At(moment):
            # One action at the first second from then on, so that a moment which just passed is not lost.
            seconds_on = [client.ScheduleIntervalSpec(timedelta(seconds=1))]
            return client.ScheduleSpec(intervals=seconds_on, start_at=datetime.fromtimestamp(moment, UTC))


def _zone() -> str:
    """The server needs the local zone by name."""
    place = os.environ.get("TZ", "").lstrip(":") or "/etc/localtime"
    if not place.startswith("/"):
        return place
    return re.sub(r"^.*/zoneinfo[^/]*/|^/.*", "", os.path.realpath(place)) or "UTC"


def _entry(found: client.ScheduleListDescription, memo: Mapping[str, Any]) -> ScheduleEntry:
    upcoming = [time.timestamp() for time in found.info.next_action_times] if found.info else []
    past = [action.started_at.timestamp() for action in found.info.recent_actions] if found.info else []
    is_paused = found.schedule and found.schedule.state.paused
    state = "paused" if is_paused else "active" if upcoming else "finished"
    times = (None if is_paused else min(upcoming, default=None), max(past, default=None))
    return ScheduleEntry(
        found.id.removeprefix(PREFIX), "job", memo["task"], memo["label"], memo["schedule"], state, *times, ""
    )
