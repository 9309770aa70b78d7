"""The process that reads the transcripts, so that the back-test's own is free to judge the calls."""

import pickle
import sys
import traceback
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module

from superagent.authoring.backtest.checkouts import Checkouts
from superagent.authoring.backtest.counting import CallCounter, text_of
from superagent.authoring.backtest.messages import LENGTH_BYTES, Batch, Job, Order
from superagent.authoring.backtest.transcripts import Reading, RecordedCall, Summary, list_files
from superagent.core.text import clean_json
from superagent.hooks.derived_fields import derived_fields
from superagent.hooks.event_table import Event

BATCH_BYTES = 2**17  # Of the transcripts.


def main() -> None:
    order: Order = pickle.load(sys.stdin.buffer)
    try:
        batcher = _Batcher(order)
        for batch in batcher.batches():
            _send(batch)
        _send(batcher.finish())
    except Exception as error:
        error.add_note(traceback.format_exc())  # A pickle keeps no traceback.
        _send(error)


class _Batcher:
    """Makes a job of each call that is new."""

    def __init__(self, order: Order) -> None:
        self._order = order
        checkouts = Checkouts(order.project, order.roots)
        formats = [import_module(name) for name in order.formats]
        self._reading = Reading(list_files(formats, checkouts, order.since), checkouts, order.since)
        self._counter = CallCounter(order.counts_file)

    def batches(self) -> Iterator[Batch]:
        reading = self._reading
        jobs = []
        batch_start = 0
        for calls in reading.lines():
            for call in calls:
                job = self._job_for(call)
                if job:
                    jobs.append(job)
            if reading.bytes_read - batch_start >= BATCH_BYTES:
                yield Batch(jobs, self._counter.calls, reading.fraction)
                jobs = []
                batch_start = reading.bytes_read
        yield Batch(jobs, self._counter.calls, reading.fraction)

    def finish(self) -> Summary:
        self._counter.save()
        return replace(self._reading.summary, calls=self._counter.calls)

    def _job_for(self, call: RecordedCall) -> Job | None:
        text = text_of(call)
        digest = self._counter.count(call, text)
        if digest is None:
            return None
        if "\\u" in text:  # A transcript can hold what no live call could, such as half a surrogate pair.
            call = RecordedCall(*clean_json(list(call)))
        derived = None
        if self._order.derive:
            fields = {"toolName": call.name, "args": call.args}
            derived = derived_fields(Event.PRE_TOOL, fields, self._order.project)
        return Job(call, derived, digest, self._counter.calls, self._reading.fraction)


def _send(message: Batch | Summary | Exception) -> None:
    data = pickle.dumps(message)
    sys.stdout.buffer.write(len(data).to_bytes(LENGTH_BYTES) + data)
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
