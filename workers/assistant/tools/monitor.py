"""The tool that tells how the service is doing."""

from typing import Literal

from sqlalchemy import func, select

from purify.db.models.jobs import Job, Step
from purify.workers.access import require
from purify.workers.assistant.tools.base import BlockingTool, Call, ToolResult, counted, plain
from purify.workers.assistant.workspace import host
from purify.workers.scheduler.wakeups import QUEUES, live_workers

_METRICS = {"cpu": host.cpu, "memory": host.free, "disk": host.df}


class SysMonitor(BlockingTool):
    """Show the server's use of CPU, memory and disk, and the depth of its job queues. Use it for
    questions about load, health, free space or backlog."""

    name = "sys_monitor"
    doing = "Looking at the service"

    metric: Literal["cpu", "memory", "disk", "all"] = "all"

    def do(self, call: Call) -> ToolResult:
        require(call.caller, "read")
        rows, depths = [], select(Step.queue, func.count()).join(Job).where(Job.status != "paused")
        if call.caller.may("admin"):
            wanted = (read for name, read in _METRICS.items() if self.metric in (name, "all"))
            rows = [row for read in wanted for row in read()]
        with call.service.transaction() as session:
            due = depths.where(Step.due_at <= func.now()).group_by(Step.queue)
            depth = dict(session.execute(due).all())
        for queue in QUEUES:
            workers = counted(len(live_workers(call.service.redis, queue)), "worker")
            rows.append(f"Queue {queue}: {counted(depth.get(queue, 0), 'step')} to do, {workers}")
        if not call.caller.may("admin"):
            rows.append("CPU, memory and disk are shown only to a key with the admin scope")
        remark = f"The service has {counted(sum(depth.values()), 'task')} to do"
        detail = "\n".join(f"- {plain(row)}" for row in rows)
        return ToolResult(content="\n".join(rows), detail=detail, remark=remark)
