"""Sets up the Prefect server at PREFECT_API_URL: work pool, queues, secret and deployments.

The Hub token is read from HF_TOKEN. If SYMAUDIT_NOTIFY_URL is set, each changed verdict is posted
to it. Running this again updates what is there.
"""

import argparse
import asyncio
import os
import subprocess
import sys
from datetime import timedelta
from pathlib import Path
from uuid import UUID

from prefect import get_client
from prefect.blocks.system import Secret
from prefect.blocks.webhook import Webhook
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.client.schemas.objects import StateType
from prefect.events.actions import CallWebhook, ChangeFlowRunState
from prefect.events.schemas.automations import AutomationCore, EventTrigger, Posture
from prefect.exceptions import ObjectAlreadyExists
from prefect.settings import get_current_settings
from prefect.workers.process import ProcessWorker

POOL = TAG = "symaudit"
SECRET = "symaudit-hf-token"

NOTIFIER, WEBHOOK = "symaudit: tell of a changed verdict", "symaudit-notify"
VERDICT_CHANGED = "symaudit.verdict.changed"

WATCHDOG = "symaudit: end silent runs"
HEARTBEAT_S = get_current_settings().flows.heartbeat_frequency or 180
MISSED_HEARTBEATS = 3


async def create_pool(gpus: int) -> None:
    template = ProcessWorker.get_default_base_job_template()
    token = f"{{{{ prefect.blocks.secret.{SECRET} }}}}"
    env = {"HF_TOKEN": token, "PREFECT_FLOWS_HEARTBEAT_FREQUENCY": str(HEARTBEAT_S)}
    template["variables"]["properties"]["env"]["default"] = env
    async with get_client() as client:
        pool = WorkPoolCreate(name=POOL, type="process", base_job_template=template)
        await client.create_work_pool(pool, overwrite=True)
        for name, limit in (("gpu", gpus), ("cpu", None)):
            try:
                await client.create_work_queue(name, concurrency_limit=limit, work_pool_name=POOL)
            except ObjectAlreadyExists:
                queue = await client.read_work_queue_by_name(name, POOL)
                await client.update_work_queue(queue.id, concurrency_limit=limit)


async def create_watchdog() -> None:
    """A run whose machine died would otherwise keep its place in the gpu queue for ever."""
    ends = ("Completed", "Failed", "Cancelled", "Crashed", "TimedOut")
    silence = EventTrigger(
        match={"prefect.resource.id": "prefect.flow-run.*"},
        match_related={"prefect.resource.id": f"prefect.tag.{TAG}"},
        after={"prefect.flow-run.heartbeat"},
        expect={f"prefect.flow-run.{event}" for event in ("heartbeat", *ends)},
        for_each={"prefect.resource.id"},
        posture=Posture.Proactive,
        within=timedelta(seconds=MISSED_HEARTBEATS * HEARTBEAT_S),
    )
    crash = ChangeFlowRunState(state=StateType.CRASHED, message="Its heartbeat stopped.")
    await set_automation(AutomationCore(name=WATCHDOG, trigger=silence, actions=[crash]))


async def create_notifier(webhook: UUID) -> None:
    """Its body is the event's payload, whose `text` is what a chat's incoming webhook shows."""
    change = EventTrigger(expect={VERDICT_CHANGED}, for_each={"prefect.resource.id"})
    post = CallWebhook(block_document_id=webhook, payload="{{ event.payload | tojson }}")
    await set_automation(AutomationCore(name=NOTIFIER, trigger=change, actions=[post]))


async def set_automation(automation: AutomationCore) -> None:
    async with get_client() as client:
        for earlier in await client.read_automations_by_name(automation.name):
            await client.delete_automation(earlier.id)
        await client.create_automation(automation)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--author", required=True, help="the Hub user or organization to watch")
    parser.add_argument("--cron", default="0 * * * *", help="when to watch (UTC); default: hourly")
    parser.add_argument("--gpus", type=int, default=1, help="audits at a time; default: 1")
    options = parser.parse_args()
    if not get_current_settings().api.url:
        parser.error("set PREFECT_API_URL to the server's address, such as http://host:4200/api")
    if not os.environ.get("HF_TOKEN"):
        parser.error("set HF_TOKEN to the token that is to open the pull requests")
    # Not an argument: the address of a webhook is its password.
    url = os.environ.get("SYMAUDIT_NOTIFY_URL")
    if url and not url.startswith(("http://", "https://")):
        parser.error("SYMAUDIT_NOTIFY_URL must start with https:// or http://")

    Secret(value=os.environ["HF_TOKEN"]).save(SECRET, overwrite=True)
    asyncio.run(create_pool(options.gpus))
    asyncio.run(create_watchdog())
    if url:
        webhook = Webhook(url=url, headers={"Content-Type": "application/json"})
        asyncio.run(create_notifier(webhook.save(WEBHOOK, overwrite=True)))
    deploy = ["prefect", "--no-prompt", "deploy", "--all", "--prefect-file", "prefect.yaml"]
    watch = {"SYMAUDIT_WATCH_AUTHOR": options.author, "SYMAUDIT_WATCH_CRON": options.cron}
    return subprocess.call(
        [sys.executable, "-m", *deploy], cwd=Path(__file__).parent, env=os.environ | watch
    )


if __name__ == "__main__":
    sys.exit(main())
