"""Debian's Slurm, with its controller on the test's host and two nodes of two processors."""

import os
import subprocess
from pathlib import Path

from hosts import HEAD, Network, wait_for

NODES = ("node1", "node2")
CONFIGURATION = """ClusterName=test
SlurmctldHost={head}
SlurmUser=root
AuthType=auth/none
CredType=cred/none
AuthInfo=cred_expire=5
PluginDir={plugins}
PlugStackConfig=/dev/null
MailProg=/bin/true
StateSaveLocation={state}
SlurmctldPidFile={state}/slurmctld.pid
SlurmdSpoolDir={state}/%n
SlurmdPidFile={state}/%n.pid
TmpFS={state}/%n
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
KillWait=10
NodeName={nodes} CPUs=2 RealMemory=1000
PartitionName=usual Nodes=ALL Default=YES PriorityTier=1
PartitionName=graceful Nodes=ALL PriorityTier=1 PreemptMode=CANCEL GraceTime=60
PartitionName=urgent Nodes=ALL PriorityTier=2 PreemptMode=OFF
"""


def ask(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, timeout=60, check=False).stdout


def start(slurm: Path, network: Network) -> None:
    plugins = next(slurm.glob("usr/lib/*/slurm-wlm"))
    state = network.folder / "slurm"
    state.mkdir()
    (state / "slurm.conf").write_text(
        CONFIGURATION.format(head=HEAD, plugins=plugins, state=state, nodes=",".join(NODES))
    )
    (state / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    os.environ["SLURM_CONF"] = str(state / "slurm.conf")
    os.environ["PATH"] = f"{slurm}/usr/bin:{os.environ['PATH']}"
    os.environ["LD_LIBRARY_PATH"] = str(plugins)

    hosts = {node: network.add(node) for node in NODES}
    for node, (address, _) in hosts.items():
        network.publish(node, address)
        (state / node).mkdir()
    daemons = slurm / "usr/sbin"
    network.daemon("slurmctld", daemons / "slurmctld-wlm", "-D")
    wait_for("the controller", lambda: "UP" in ask("scontrol", "ping"))
    for node, (_, enter) in hosts.items():
        network.daemon(node, *enter, daemons / "slurmd-wlm", "-D", "-d", daemons / "slurmstepd-wlm")
    wait_for("the nodes", lambda: ask("sinfo", "-h", "-p", "usual", "-o", "%t %D") == "idle 2\n")
