from superagent.schedule.loop_line import parse_loop_line
from superagent.schedule.runs import Ending


def add_job(scheduler, line):
    job = parse_loop_line(f"add {line}", scheduler.clock.now())
    scheduler.add_job(job)
    return job


def due_now(scheduler):
    return [due for due in scheduler.upcoming() if due.time <= scheduler.clock.now()]


def serve(scheduler, outcome="done", text=""):
    """Claim and end all that is due, and give the runs."""
    runs = []
    while dues := due_now(scheduler):
        runs.append(scheduler.claim(dues[0]))
        scheduler.finish(runs[-1], Ending(outcome, text, conversation="first"))
    return runs


def outcomes(scheduler):
    return [run.outcome for run in scheduler.log.read()]
