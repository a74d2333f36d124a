"""Host facts, findings and doctor, on real plants."""

import os

import pytest

import rig


def findings(document):
    return {finding["id"]: finding for finding in document["findings"]}


def observable(owner):
    return {row["source"]: row["available"] for row in owner["observable"]}


def test_facts_say_where_each_side_ran(pgtrace, new_cluster):
    server_cpu, client_cpu = rig.two_cpus()
    cluster = new_cluster(cpus=server_cpu, settings={"huge_pages": "off"})
    with rig.hold_cpu_dma_latency():
        report = pgtrace.run(cluster.pgbench("-S", "-T", 1, cpus=client_cpu)).report
    facts = report["facts"]
    assert facts["server.affinity"] == str(server_cpu)
    assert facts["client.affinity"] == str(client_cpu)
    assert facts["host.kernel"] == os.uname().release
    assert facts["host.cpu_dma_latency_us"] == 0
    assert facts["server.shared_memory_pages"] != "huge"
    assert "short_run" in findings(report)
    assert not {"assertion_build", "scale_too_small", "wal_bound"} & set(findings(report))


def test_quota(pgtrace, new_cluster):
    cluster = new_cluster()
    script = cluster.script("select count(*) from generate_series(1, 20000);\n")
    with rig.CpuQuota(cluster, percent=6) as quota:
        doctor = pgtrace.json("doctor", "-D", cluster.data)
        report = pgtrace.run(cluster.pgbench("-f", script, "-t", 25)).report
        throttled_ms = quota.throttled_us() / 1000
    assert report["facts"]["server.cpu_quota"] == pytest.approx(0.06)
    assert 0 < report["facts"]["server.throttled_ms"] <= throttled_ms + 1
    assert str(quota.folder) in findings(report)["cpu_quota"]["fix"]
    assert "throttling_mismatch" not in findings(report)
    assert findings(doctor)["cpu_quota"]["server_pid"] == cluster.pid


def test_slow_flush_with_a_hot_row(pgtrace, new_cluster):
    with rig.SlowFdatasync(us=50_000) as plant:
        cluster = new_cluster(preload=[plant])
        hot_row = pgtrace.run(cluster.pgbench("-c", 4, "-t", 5))
        no_hot_row = pgtrace.run(cluster.pgbench("-N", "-c", 4, "-t", 5))
    assert "Scale 1, 4 clients" in findings(hot_row.report)["scale_too_small"]["evidence"]
    assert "scale_too_small" not in findings(no_hot_row.report)
    assert "wal_bound" in findings(no_hot_row.report)
    assert "[wal_bound]" in pgtrace.call("report", no_hot_row.recording).stdout


def test_doctor_as_root(pgtrace, cluster):
    doctor = pgtrace.json("doctor", "--pid", cluster.pid)
    (server,) = doctor["servers"]
    assert observable(doctor)["tracing"] and observable(doctor)["CPU profile"]
    assert observable(server)["wait events"]
    assert server["facts"]["server.version"] == cluster.sql("show server_version").split()[0]
    for form in "text", "markdown":
        text = pgtrace.call("doctor", "--pid", cluster.pid, "--format", form).stdout
        assert "pgtrace can trace on this host" in text


def test_doctor_without_privileges(optimised_pgtrace, cluster):
    as_owner = rig.as_user("postgres")
    doctor = optimised_pgtrace.json("doctor", "-D", cluster.data, prefix=as_owner)
    assert observable(doctor)["tracing"] is None
    assert observable(doctor["servers"][0])["wait events"]
    assert doctor["facts"]["host.cpus"] == os.cpu_count()


def test_doctor_with_no_server_and_no_tracepoint(optimised_pgtrace):
    alone = ["unshare", "--pid", "--fork", "--mount-proc"]
    done = optimised_pgtrace.call("doctor", prefix=alone, env={"PGTRACE_DISABLE": "sched_switch"})
    assert done.stdout.startswith("pgtrace cannot trace on this host")
    assert "No PostgreSQL server was seen" in done.stdout
    assert "sched_switch" in done.stderr


@pytest.mark.parametrize(
    "arguments", [["extra"], ["--format", "folded"], ["--pid", 1, "-D", "."], ["-D", "missing"]]
)
def test_doctor_refuses(pgtrace, arguments):
    done = pgtrace.call("doctor", *arguments, status=125)
    assert "pgtrace: error:" in done.stderr and not done.stdout
