"""A real run on each kernel: 6.1 has no socket tracepoints, and arm64 no fault tracepoint."""

import pytest


def share(report, prefix):
    rows = [row for row in report["causes"] if f"{row['id']}.".startswith(f"{prefix}.")]
    return sum(row["us_per_tx"] for row in rows) / report["cycle_us"]


# The second run is so short that one stall at the edge of its window would show.
@pytest.mark.parametrize("run, tolerance", [("plain", 0.05), ("reconnecting", 0.25)])
def test_ledger_closes(guest, run, tolerance):
    report = guest.report(run)
    assert report["complete"]
    assert share(report, "server.cpu") > 0
    assert share(report, "client.cpu") > 0
    assert abs(share(report, "unaccounted")) < tolerance


def test_every_round_trip_is_seen(guest):
    assert guest.report("plain")["counts"]["round_trips_per_tx"] == pytest.approx(7, rel=0.05)


def test_sleep_over_tcp_lands_in_its_wait_event(guest):
    report = guest.report("reconnecting")
    assert share(report, "server.wait.timeout") * report["cycle_us"] > 25_000
    assert share(report, "connect") > 0


def test_new_backends_fault_in_each_kind_of_mapping(guest):
    kinds = {kind["id"]: kind for kind in guest.report("reconnecting")["faults"]["kinds"]}
    for kind in ("shared_buffers", "heap", "code"):
        assert kinds[kind]["minor_per_tx"] > 0
        assert kinds[kind]["us_per_tx"] > 0


def test_missing_sources_are_named_and_not_shown_as_zero(guest):
    report = guest.report("plain")
    assert {"CPU clock", "idle states"} <= {entry["source"] for entry in report["not_observed"]}
    assert "clock" not in report
    assert report["cpu_speed"]["method"] == "estimated"


def test_quota_of_cgroup_v2(guest):
    report = guest.report("throttled")
    assert report["facts"]["server.cpu_quota"] == 0.5
    assert share(report, "server.sched.throttled") > 0.05


def test_duty_names_a_wait_that_began_before_its_windows(guest):
    assert share(guest.report("in_windows"), "server.wait.timeout") > 0.6


def test_attach(guest):
    assert share(guest.report("attached"), "server.wait.timeout") > 0


def test_profile_has_samples(guest):
    assert guest.report("plain")["profile"]["samples"] > 0
