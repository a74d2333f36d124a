"""The tight figures of docs/power.md. They need an idle machine: tools/lab test --figures."""

import pytest

from test_kernels import share
from test_power import by, check_schedule


def test_unaccounted(guest):
    for run in ("plain", "reconnecting", "no_delay"):
        unaccounted = share(guest.report(run), "unaccounted")
        print(f"{guest.kernel}: unaccounted in {run} {unaccounted:.2%}")
        assert abs(unaccounted) < 0.05


def test_clock_schedule_within_5_percent(guest):
    check_schedule(guest, tolerance=0.05)


def test_500_us_exit_within_20_percent(guest):
    before, after = (by("name", guest.report(run)["idle"]["states"])
                     for run in ("no_delay", "small_delay"))
    grown = {name: after[name]["mean_us"] - before[name]["mean_us"] for name in before}
    print(f"{guest.kernel}: DEEP grew by {grown['DEEP']:.0f} us, SHALLOW by {grown['SHALLOW']:.0f}")
    assert grown["DEEP"] == pytest.approx(500, rel=0.2)
