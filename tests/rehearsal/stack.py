"""The deployment's true shape on one machine, made from the plan of the example stack."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import requests

from adk_inspect.common.keys import local_key
from adk_inspect.pipeline.route import BASE
from infra.bundle import write_bundles
from tests.infra.planning import CLIENT_ID, SECRET, Plan, write_stack
from tests.rehearsal.backends import GROUPS, Backends
from tests.rehearsal.balancer import Balancer, token_for
from tests.rehearsal.cloud_run import CloudRun
from tests.support import ticket_systems
from tests.support.servers import serving


@dataclass
class Rehearsal:
    origin: str
    plan: Plan
    balancer: Balancer
    cloud_run: CloudRun
    backends: Backends

    def request(self, method, path, who, ticket=None, **options):
        """As a script that is signed in as WHO@example.com."""
        token = token_for(f"{who}@example.com", CLIENT_ID)
        headers = {"Authorization": f"Bearer {token}", "X-Ticket-Id": ticket}
        url = self.origin + BASE + path.removeprefix(BASE)
        return requests.request(method, url, headers=headers, allow_redirects=False, **options)

    def run_job(self, name):
        """Does what Cloud Scheduler would. Returns the answer, and the function's log."""
        target = self.plan.of(":Job")[name]["httpTarget"]
        (service,) = (
            f["name"]
            for f in self.plan.states(":Function")
            if f["serviceConfig"]["uri"] == target["uri"]
        )
        process = self.cloud_run.processes[service]
        answer = requests.request(target["httpMethod"], f"http://{process.address}")
        return answer, process.output()


@contextmanager
def rehearsing(folder, demo, say=lambda _: None):
    """`demo` is a folder that `build_demo` has filled."""
    with ExitStack() as stack:
        say("Starting the stores and stand-ins")
        backends = stack.enter_context(Backends(demo))
        backends.start()

        say("Planning the stack")
        settings = {"bucketProjects": None, "pagerdutyKey": None, "scriptClientIds": [CLIENT_ID]}
        settings["pageUrl"] = SECRET if backends.has_firestore else None
        plan = Plan().run(write_stack(folder, backends.config, settings))
        backends.make_tables(plan.states(":Table"))
        zips = write_bundles(folder / "adk-inspect.toml", folder).values()
        secrets = {
            "adk-inspect-key": local_key().decode(),  # with which the demo's runs were recorded
            "adk-inspect-tickets-secret": ticket_systems.SECRET,
            "adk-inspect-database-password": "the rehearsal's database asks for none",
            "adk-inspect-page-url": backends.pager.url,
        }

        cloud_run = CloudRun(folder, {z.name: z for z in zips}, secrets, backends.stand_ins)
        stack.enter_context(cloud_run)
        say("Installing and starting each function")
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            list(threads.map(cloud_run.deploy, plan.states(":Function")))
        balancer = Balancer(plan, backends.iap, GROUPS, lambda s: cloud_run.processes[s].address)
        balancer.origin = stack.enter_context(serving(balancer))
        balancer.sign_in_origin = stack.enter_context(serving(balancer.sign_in))
        yield Rehearsal(balancer.origin, plan, balancer, cloud_run, backends)
